#pragma once

#include <array>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vec3.hpp>
#include <limits>
#include <span>

namespace kiln {

struct Bounds {
  glm::dvec3 low{std::numeric_limits<double>::infinity()};
  glm::dvec3 high{-std::numeric_limits<double>::infinity()};

  static Bounds of(std::span<const glm::vec3> points) {
    Bounds bounds;
    for (const glm::vec3& point : points) bounds.include(point);
    return bounds;
  }

  void include(const glm::dvec3& point) {
    low = glm::min(low, point);
    high = glm::max(high, point);
  }

  bool empty() const { return low.x > high.x; }
  glm::dvec3 size() const { return high - low; }
  glm::dvec3 centre() const { return (low + high) / 2.0; }
  double radius() const { return glm::length(size()) / 2; }

  // Whether single precision, which far from the origin has coarse steps, would show on something of this size.
  bool is_remote() const { return !empty() && glm::length(centre()) > 32 * radius(); }

  std::array<glm::vec3, 8> corners() const {
    std::array<glm::vec3, 8> points{};
    for (unsigned i = 0; i < points.size(); ++i) points[i] = glm::mix(low, high, glm::bvec3(i & 1U, i & 2U, i & 4U));
    return points;
  }
};

}  // namespace kiln
