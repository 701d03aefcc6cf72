#pragma once

#include <array>
#include <cstdint>

#include "core/isa.h"

namespace kiln {

// Joins rows of red, green, blue and alpha into texels that are finite, with alpha from 0 to 1.
KILN_DECLARE_WIDE(void join_float_texels(const std::array<const float*, 4>& rows, int count, float* texels))

// Turns linear RGBA texels into 16-bit sRGB, clamped to its gamut.
KILN_DECLARE_WIDE(void encode_srgb_texels(const float* texels, int count, uint16_t* codes))

}  // namespace kiln
