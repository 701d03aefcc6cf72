#pragma once

#include <string>
#include <string_view>

#include "core/rect.h"

namespace kiln {

// Each returns a Bitmap blob, or throws InputError.
std::string decode_png(std::string_view file);
std::string decode_jpeg(std::string_view file);
std::string decode_webp(std::string_view file);
std::string decode_radiance(std::string_view file);
// Colours stay premultiplied, as the format has them.
std::string decode_exr(std::string_view file);
// BMP, TGA, GIF, PSD and PNM.
std::string decode_with_stb(std::string_view file);

// Refuses a large picture whose file is far too short to hold it, before memory is set aside for it.
void expect_enough_bytes(std::string_view file, Size size);

// Brighter float texels are clamped to this, so that their squares and sums stay finite.
inline constexpr float kBrightestTexel = 1e15F;

}  // namespace kiln
