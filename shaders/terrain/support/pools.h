#pragma once

// Finds the size and the outline of each pool of water, a block at a time. Blocks are `side` cells apart and share
// their rims, so any two neighbouring cells lie in one of them. No result depends on `side`.

#include <vector>

#include "shaders/terrain/support/polyline.h"

namespace kiln {

// The smallest pool that is a lake.
struct LakeRules {
  double cells = 0;
  double depth = 0;
};

// The ground and the water over a block.
struct PoolBlock {
  const Image& ground;
  const Image& water;
  Size grid;
  int side = 0;
  glm::ivec2 index{};

  Rect rect() const { return Rect{index.x * side, index.y * side, side + 1, side + 1}.intersection(Rect::of(grid)); }
};

// Three steps: a list of what lies on each block's rim, one list of which of those pools are parts of lakes, and each
// block's water without the other pools.
Image list_rim_pools(const PoolBlock& block, const Rect& tile);
Image choose_lakes(const Image& rim_pools, const LakeRules& rules, const Rect& tile);
Image drain_small_pools(const PoolBlock& block, const Image& chosen, const LakeRules& rules, const Rect& tile);

// Two steps: a list of each block's pieces of waterline, and those joined into closed lines.
Image list_waterline(const PoolBlock& block, const MapGrid& grid, const Rect& tile);
std::vector<Polyline> join_waterlines(const Image& pieces, const MapGrid& grid);

}  // namespace kiln
