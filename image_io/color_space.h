#pragma once

#include <functional>
#include <glm/vec4.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/primaries.h"

namespace kiln {

// Takes what the user should know of a file. The caller adds the file's name.
using Warn = std::function<void(std::string_view warning)>;
inline void ignore_warning(std::string_view /*warning*/) {}

// What a file says of its colours. Where it says nothing, integers are sRGB and floats are linear Rec. 709.
struct ColorSpace {
  // It comes before the rest.
  std::string icc_profile;
  std::optional<Primaries> primaries;
  // From a stored value to linear light, where 1 is white.
  std::function<double(double)> curve;
  // The name of a space that the file states and Kiln does not know.
  std::string unknown;

  static std::function<double(double)> gamma(double exponent);
  // From the code points of ITU-T H.273, which PNG, HEIF and AVIF files hold.
  static ColorSpace of_cicp(int primaries_code, int transfer_code, bool full_range);
};

// Turns stored colours into linear Rec. 709. Those outside its gamut get negative values.
struct ColorTransform {
  // Leaves alpha alone. Several threads may call it at once.
  std::function<void(std::span<glm::vec4> texels)> apply;
  // Whether a colour's result is the sum of the results of its red, green and blue.
  bool is_additive = true;
  // Whether it gives what a file that says nothing would get.
  bool is_default = false;
};

ColorTransform make_color_transform(const ColorSpace& space, bool of_floats, const Warn& warn);

// ICC profiles, through Little CMS, which is loaded for the first picture that has one.

// Nothing if the profile is damaged, or is not for RGB or grey.
std::optional<ColorTransform> icc_transform(std::string_view profile);

// Turns a Bitmap blob of integer CMYK, in which 0 is full ink, into opaque sRGB. The profile may be empty.
void convert_inks(std::string& bitmap, std::string_view profile, const Warn& warn);

}  // namespace kiln
