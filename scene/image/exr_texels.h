#pragma once

#include <array>

#include "core/isa.h"

namespace kiln {

// Joins rows of red, green, blue and alpha into texels that are finite and not negative.
KILN_DECLARE_WIDE(void join_exr_texels(const std::array<const float*, 4>& rows, int count, float* texels))

}  // namespace kiln
