#pragma once

#include <cmath>
#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/trigonometric.hpp>

namespace kiln {

// An azimuth is measured from +Z towards +X, which is counter-clockwise about +Y. Both angles are in degrees.
inline glm::dvec3 direction_towards(double azimuth, double elevation) {
  const double level = std::cos(glm::radians(elevation));
  return {level * std::sin(glm::radians(azimuth)), std::sin(glm::radians(elevation)),
          level * std::cos(glm::radians(azimuth))};
}

inline double azimuth_of(const glm::dvec3& direction) { return glm::degrees(std::atan2(direction.x, direction.z)); }

// Right, up and back for something that looks along `forward`. Looking straight down or up, its right is +X.
inline glm::dmat3 facing(const glm::dvec3& forward, const glm::dvec3& up = {0, 1, 0}) {
  const glm::dvec3 back = -glm::normalize(forward);
  glm::dvec3 right = glm::cross(up, back);
  if (glm::length(right) <= 1e-9 * glm::length(up)) {
    right = std::abs(back.x) < 0.9 ? glm::dvec3(1, 0, 0) - back * back.x : glm::cross({0, 1, 0}, back);
  }
  right = glm::normalize(right);
  return {right, glm::cross(back, right), back};
}

}  // namespace kiln
