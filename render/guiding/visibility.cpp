#include <algorithm>
#include <cmath>

#include "render/guiding/learning.h"

namespace kiln {
namespace {

// A target's record over the whole scene counts for this many tries in a cell.
constexpr float kPriorTries = 1;
constexpr float kLeastVisibility = 0.002F;

}  // namespace

void Visibility::count(const Observations::Attempt& attempt) {
  int32_t& row = row_of_cell_[attempt.cell];
  if (row < 0) {
    row = static_cast<int32_t>(rows_.size());
    rows_.emplace_back();
  }
  Tally& tally = rows_[row][attempt.target];
  tally.tries += 1;
  tally.arrivals += attempt.arrived ? 1 : 0;
}

void Visibility::update(GuidingCache& guiding) const {
  // Each cell that has tried a target has one vote, so that the prior is not that of the best-lit places alone.
  std::array<Tally, kTargets> overall;
  overall.fill({1, 1});
  for (const auto& row : rows_) {
    for (int target = 0; target < kTargets; ++target) {
      if (row[target].tries == 0) continue;
      overall[target].tries += 1;
      overall[target].arrivals += row[target].arrivals / row[target].tries;
    }
  }
  // The square root of the visibility is the weight that gives least noise.
  const auto weights_for = [&](const std::array<Tally, kTargets>& row) {
    std::array<uint8_t, kTargets> weights{};
    for (int target = 0; target < kTargets; ++target) {
      const float prior = overall[target].arrivals / overall[target].tries;
      const float visibility = (row[target].arrivals + kPriorTries * prior) / (row[target].tries + kPriorTries);
      weights[target] = static_cast<uint8_t>(UINT8_MAX * std::sqrt(std::clamp(visibility, kLeastVisibility, 1.0F)));
    }
    return weights;
  };
  const auto unvisited = weights_for({});
  for (int cell = 0; cell < GuidingCache::kCells; ++cell) {
    guiding.cells[cell].weights = row_of_cell_[cell] < 0 ? unvisited : weights_for(rows_[row_of_cell_[cell]]);
  }
}

}  // namespace kiln
