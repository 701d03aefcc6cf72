#pragma once

#include <functional>
#include <glm/vec3.hpp>
#include <string>

namespace kiln {

// The azimuth that the middle of an environment map faces before it is turned.
inline constexpr double kPanoramaAzimuth = 90;

using RadianceFrom = std::function<glm::dvec3(const glm::dvec3& direction)>;

enum class Symmetry : bool { kNone, kMirrored };

// Returns a float Bitmap in latitude and longitude, twice as wide as it is high. It calls `radiance` from several
// threads, and for only the left half of a map that is mirrored about its middle.
std::string bake_panorama(int height, const RadianceFrom& radiance, Symmetry symmetry = Symmetry::kNone);

// The irradiance on level ground.
glm::dvec3 irradiance_from_above(const RadianceFrom& radiance);

}  // namespace kiln
