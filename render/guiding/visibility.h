#pragma once

#include "render/guiding/notes.h"

namespace kiln {

// Learns how often rays from each cell reach each cluster of lights and each hot spot, so that samples pass over lamps
// in other rooms and sky behind walls.
class Visibility {
 public:
  void count(const Notes::Attempt& attempt);
  // Sets the cells' weights.
  void advise(Advice& advice) const;

 private:
  static constexpr int kTargets = std::tuple_size_v<decltype(Advice::Cell::weights)>;

  struct Tally {
    float tries = 0;
    float arrivals = 0;
  };

  // Most cells are never visited, and have no row.
  std::vector<int32_t> row_of_cell_ = std::vector<int32_t>(Advice::kCells, -1);
  std::vector<std::array<Tally, kTargets>> rows_;
};

}  // namespace kiln
