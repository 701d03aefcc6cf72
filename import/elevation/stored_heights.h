#pragma once

#include <glm/vec2.hpp>
#include <span>

#include "core/isa.h"

namespace kiln {

// How the values in an elevation file become metres.
struct StoredHeights {
  double scale = 1;
  double offset = 0;
  float nodata = 0;
};

// Converts values in place, with kVoidHeight for each gap, and returns the lowest and the highest of the rest.
KILN_DECLARE_WIDE(glm::vec2 convert_heights(const StoredHeights& meaning, std::span<float> values))

}  // namespace kiln
