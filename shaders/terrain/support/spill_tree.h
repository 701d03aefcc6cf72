#pragma once

#include <cstdint>
#include <vector>

namespace kiln {

// Water can pass between two basins once it stands this high.
struct Pass {
  float height = 0;
  int32_t a = 0;
  int32_t b = 0;
};

// The passes that matter, out of many. Each basin spills into one with a lower number, so the first few basins make a
// whole tree of their own, with the same lowest routes between them.
class SpillTree {
 public:
  // The basin that water leaves by.
  static constexpr int kOutlet = 0;
  static constexpr int kNone = -1;

  SpillTree(std::vector<Pass> passes, int basins);

  // Where a basin spills, or kNone, and at what height.
  int target(int basin) const { return targets_[basin]; }
  float height(int basin) const { return heights_[basin]; }
  // How high the water stands in each basin before it reaches the outlet.
  std::vector<float> water_levels() const;

 private:
  std::vector<int32_t> targets_;
  std::vector<float> heights_;
};

}  // namespace kiln
