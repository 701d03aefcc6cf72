#include "image_io/color_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <vector>

namespace kiln {
namespace {

using Curve = std::function<double(double)>;

double decode_srgb(double value) { return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4); }

double decode_rec709(double value) { return value < 0.081 ? value / 4.5 : std::pow((value + 0.099) / 1.099, 1 / 0.45); }

// SMPTE ST 2084. ITU-R BT.2408 puts diffuse white at 203 nits.
double decode_pq(double value) {
  const double root = std::pow(std::clamp(value, 0.0, 1.0), 1 / 78.84375);
  return 10000.0 / 203 * std::pow(std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125);
}

// ITU-R BT.2100. BT.2408 puts diffuse white at three quarters of the signal.
double decode_hlg(double value) {
  const auto light = [](double signal) {
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  };
  return light(std::max(value, 0.0)) / light(0.75);
}

constexpr int kUnspecified = 2;

std::optional<Primaries> cicp_primaries(int code) {
  switch (code) {
    case 1:
    case kUnspecified:
      return kRec709;
    case 5:
      return Primaries{{0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}, kD65};
    case 6:
    case 7:
      return Primaries{{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, kD65};
    case 9:
      return kRec2020;
    case 10:
      return kCieXyz;
    case 11:
      return Primaries{kDisplayP3.red, kDisplayP3.green, kDisplayP3.blue, {0.314, 0.351}};
    case 12:
      return kDisplayP3;
    default:
      return std::nullopt;
  }
}

Curve cicp_curve(int code) {
  switch (code) {
    case 1:
    case 6:
    case 14:
    case 15:
      return decode_rec709;
    case 4:
      return ColorSpace::gamma(2.2);
    case 5:
      return ColorSpace::gamma(2.8);
    case 8:
      return ColorSpace::gamma(1);
    case kUnspecified:
    case 13:
      return decode_srgb;
    case 16:
      return decode_pq;
    case 17:
      return ColorSpace::gamma(2.6);
    case 18:
      return decode_hlg;
    default:
      return {};
  }
}

// An empty curve is a straight line.
ColorTransform curve_and_matrix(const Curve& curve, const Primaries& primaries) {
  return {[curve, matrix = glm::mat3(to_rec709(primaries))](std::span<glm::vec4> texels) {
    for (glm::vec4& texel : texels) {
      const glm::vec3 linear = curve ? glm::vec3(curve(texel.r), curve(texel.g), curve(texel.b)) : glm::vec3(texel);
      texel = {matrix * linear, texel.a};
    }
  }};
}

// Most profiles are one of sRGB's many, which differ only in their rounding.
bool are_alike(const ColorTransform& first, const ColorTransform& second) {
  std::vector<glm::vec4> colors;
  for (const float level : {0.1F, 0.25F, 0.5F, 0.75F, 1.0F}) {
    colors.insert(colors.end(), {{level, 0, 0, 1}, {0, level, 0, 1}, {0, 0, level, 1}});
  }
  std::vector<glm::vec4> others = colors;
  first.apply(colors);
  second.apply(others);
  return std::ranges::equal(colors, others, [](glm::vec4 a, glm::vec4 b) { return glm::distance(a, b) < 0.002F; });
}

}  // namespace

Curve ColorSpace::gamma(double exponent) {
  return [exponent](double value) { return std::copysign(std::pow(std::abs(value), exponent), value); };
}

ColorSpace ColorSpace::of_cicp(int primaries_code, int transfer_code, bool full_range) {
  ColorSpace space{.primaries = cicp_primaries(primaries_code), .curve = cicp_curve(transfer_code)};
  if (!space.primaries || !space.curve) return {.unknown = fmt::format("CICP {}/{}", primaries_code, transfer_code)};
  if (!full_range) space.curve = [whole = space.curve](double value) { return whole((value * 255 - 16) / 219); };
  return space;
}

ColorTransform make_color_transform(const ColorSpace& space, bool of_floats, const Warn& warn) {
  const Curve usual_curve = of_floats ? Curve() : decode_srgb;
  ColorTransform usual = curve_and_matrix(usual_curve, kRec709);
  usual.is_default = true;

  std::optional<ColorTransform> stated;
  std::string_view fault;
  if (!space.icc_profile.empty()) {
    stated = icc_transform(space.icc_profile);
    if (!stated) fault = "its ICC profile is damaged, or is not for RGB or grey";
  } else if (space.primaries && !space.primaries->is_valid()) {
    fault = "the primaries that it states are not valid";
  } else if (space.primaries || space.curve) {
    stated = curve_and_matrix(space.curve ? space.curve : usual_curve, space.primaries.value_or(kRec709));
  }
  const std::string_view assumed = of_floats ? "linear Rec. 709" : "sRGB";
  if (!fault.empty()) warn(fmt::format("{}, so its colours are taken as {}", fault, assumed));
  if (!space.unknown.empty()) {
    warn(fmt::format("Kiln does not know its colour space, {}, and takes it as {}", space.unknown, assumed));
  }
  return stated && !are_alike(*stated, usual) ? *stated : usual;
}

}  // namespace kiln
