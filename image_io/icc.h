#pragma once

// ICC profiles, through Little CMS, which is loaded for the first picture that has one.

#include <optional>
#include <string>
#include <string_view>

#include "image_io/color_space.h"

namespace kiln {

// Nothing if the profile is damaged, or is not for RGB or grey.
std::optional<ColorTransform> icc_transform(std::string_view profile);

// Turns a Bitmap blob of integer CMYK, in which 0 is full ink, into opaque sRGB. The profile may be empty.
void convert_inks(std::string& bitmap, std::string_view profile, const Warn& warn);

}  // namespace kiln
