#include "core/primaries.h"

#include <array>
#include <glm/geometric.hpp>
#include <glm/matrix.hpp>
#include <string>

#include "core/text.h"

namespace kiln {
namespace {

constexpr auto kLinearSpaces = std::to_array<NamedPrimaries>({
    {"lin_rec709_scene", kRec709},
    {"lin_rec709", kRec709},
    {"lin_srgb", kRec709},
    {"Linear Rec.709 (sRGB)", kRec709},
    {"Linear Rec.709", kRec709},
    {"Utility - Linear - sRGB", kRec709},
    {"Utility - Linear - Rec.709", kRec709},
    {"scene-linear Rec.709-sRGB", kRec709},
    {"Linear BT.709", kRec709},
    {"lin_ap1_scene", kAcesAp1},
    {"lin_ap1", kAcesAp1},
    {"ACEScg", kAcesAp1},
    {"ACES - ACEScg", kAcesAp1},
    {"Linear ACEScg", kAcesAp1},
    {"lin_ap0_scene", kAcesAp0},
    {"lin_ap0", kAcesAp0},
    {"ACES2065-1", kAcesAp0},
    {"ACES - ACES2065-1", kAcesAp0},
    {"aces_interchange", kAcesAp0},
    {"lin_rec2020_scene", kRec2020},
    {"lin_rec2020", kRec2020},
    {"Linear Rec.2020", kRec2020},
    {"lin_p3d65_scene", kDisplayP3},
    {"lin_p3d65", kDisplayP3},
    {"Linear P3-D65", kDisplayP3},
    {"Linear DCI-P3 D65", kDisplayP3},
    {"lin_adobergb_scene", kAdobeRgb},
    {"lin_adobergb", kAdobeRgb},
    {"lin_ciexyzd65_scene", kCieXyz},
    {"Linear CIE-XYZ D65", kCieXyz},
});

glm::dvec3 xyz_of(glm::dvec2 xy) { return {xy, 1 - xy.x - xy.y}; }
glm::dvec3 white_of(const Primaries& primaries) { return xyz_of(primaries.white) / primaries.white.y; }

glm::dmat3 corners_of(const Primaries& primaries) {
  return {xyz_of(primaries.red), xyz_of(primaries.green), xyz_of(primaries.blue)};
}

glm::dmat3 scaling(const glm::dvec3& by) { return {by.x, 0, 0, 0, by.y, 0, 0, 0, by.z}; }

glm::dmat3 to_xyz(const Primaries& primaries) {
  const glm::dmat3 corners = corners_of(primaries);
  return corners * scaling(glm::inverse(corners) * white_of(primaries));
}

}  // namespace

bool Primaries::is_valid() const {
  return glm::length(red) + glm::length(green) + glm::length(blue) < 10 && white.x > 0.1 && white.y > 0.1 &&
         white.x + white.y < 1 && std::abs(glm::determinant(corners_of(*this))) > 1e-4;
}

bool Primaries::is_near(const Primaries& other) const {
  const auto near = [](glm::dvec2 a, glm::dvec2 b) { return glm::distance(a, b) < 1e-3; };
  return near(red, other.red) && near(green, other.green) && near(blue, other.blue) && near(white, other.white);
}

glm::dmat3 to_rec709(const Primaries& primaries) {
  if (primaries.is_near(kRec709)) return glm::dmat3(1);
  const glm::dmat3 from_xyz = glm::inverse(to_xyz(kRec709));
  if (primaries.is_near(kCieXyz)) return from_xyz;
  // Column by column.
  const glm::dmat3 to_cones(0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685, -0.1614, 0.0367, 1.0296);
  const glm::dvec3 gains = (to_cones * white_of(kRec709)) / (to_cones * white_of(primaries));
  return from_xyz * glm::inverse(to_cones) * scaling(gains) * to_cones * to_xyz(primaries);
}

std::span<const NamedPrimaries> linear_space_names() { return kLinearSpaces; }

std::optional<Primaries> linear_space_named(std::string_view name) {
  for (const NamedPrimaries& space : kLinearSpaces) {
    if (lower_case(space.name) == lower_case(name)) return space.primaries;
  }
  return std::nullopt;
}

}  // namespace kiln
