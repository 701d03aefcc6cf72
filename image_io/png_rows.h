#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/rect.h"

namespace kiln {

// Both take the content of a PNG file's IDAT chunks, and throw InputError if it is damaged or too short.

// Unpacks this many bytes, and keeps none.
void check_png_holds(std::span<const std::string_view> packed, uint64_t bytes);

// Unpacks rows of grey, grey and alpha, RGB or RGBA, not interlaced, into RGBA texels. A Sample is uint8_t or uint16_t.
//
// With libspng doing this, a post job from a 4K PNG takes 1.6 times as long, and `kiln check` of it 1.9 times.
template <class Sample>
void unpack_png_rows(std::span<const std::string_view> packed, Size size, int channels, Sample* texels);

}  // namespace kiln
