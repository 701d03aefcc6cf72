#pragma once

#include "core/isa.h"
#include "shaders/terrain/support/drainage.h"

namespace kiln {

// What Drainage::descend chooses each cell's receiver from.
struct Descent {
  Size size;
  Outlets outlets;
  std::array<float, kNeighbourCount> distances;
  uint32_t seed = 0;
};

KILN_DECLARE_WIDE(void choose_receivers(const Descent& descent, const CellValues& height, Drainage& drainage))

}  // namespace kiln
