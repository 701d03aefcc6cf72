#include "shaders/terrain/support/spill_tree.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

namespace kiln {
namespace {

// A radix sort, since comparing would take most of the time of filling a block.
void sort_by_height(std::vector<Pass>& passes) {
  constexpr uint32_t kDigitBits = 11;
  std::vector<Pass> sorted(passes.size());
  for (uint32_t shift = 0; shift < 32; shift += kDigitBits) {
    const auto digit = [shift](const Pass& pass) {
      const auto bits = std::bit_cast<uint32_t>(pass.height);
      return ((bits >> 31U != 0 ? ~bits : bits | 1U << 31U) >> shift) % (1U << kDigitBits);
    };
    std::array<uint32_t, 1U << kDigitBits> starts{};
    for (const Pass& pass : passes) ++starts[digit(pass)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const Pass& pass : passes) sorted[starts[digit(pass)]++] = pass;
    passes.swap(sorted);
  }
}

}  // namespace

// Kruskal's algorithm. A group of joined basins is named by its lowest number.
SpillTree::SpillTree(std::vector<Pass> passes, int basins)
    : targets_(basins, kNone), heights_(basins, std::numeric_limits<float>::lowest()) {
  sort_by_height(passes);
  std::vector<int32_t> groups(basins);
  std::iota(groups.begin(), groups.end(), 0);
  const auto group_of = [&](int basin) {
    while (groups[basin] != basin) basin = groups[basin] = groups[groups[basin]];
    return basin;
  };
  for (const Pass& pass : passes) {
    const int a = group_of(pass.a);
    const int b = group_of(pass.b);
    if (a == b) continue;
    const int joined = std::max(a, b);
    groups[joined] = targets_[joined] = std::min(a, b);
    heights_[joined] = pass.height;
  }
}

std::vector<float> SpillTree::water_levels() const {
  std::vector<float> levels = heights_;
  for (size_t basin = 0; basin < levels.size(); ++basin) {
    // Adding zero settles the sign of a zero, which would depend on the order of equal passes.
    if (targets_[basin] != kNone) levels[basin] = std::max(levels[basin], levels[targets_[basin]]) + 0.0F;
  }
  return levels;
}

}  // namespace kiln
