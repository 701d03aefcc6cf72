#pragma once

#include "render/guiding/observations.h"

namespace kiln {

// Learns how often rays from each cell reach each cluster of lights and each guiding target, so that samples pass over
// lamps in other rooms and sky behind walls.
class Visibility {
 public:
  void count(const Observations::Attempt& attempt);
  // Sets the cells' weights.
  void update(GuidingCache& guiding) const;

 private:
  static constexpr int kTargets = std::tuple_size_v<decltype(GuidingCache::Cell::weights)>;

  struct Tally {
    float tries = 0;
    float arrivals = 0;
  };

  // Most cells are never visited, and have no row.
  std::vector<int32_t> row_of_cell_ = std::vector<int32_t>(GuidingCache::kCells, -1);
  std::vector<std::array<Tally, kTargets>> rows_;
};

}  // namespace kiln
