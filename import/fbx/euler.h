#pragma once

#include <array>
#include <glm/gtc/quaternion.hpp>

namespace kiln::fbx {

// The axes that Euler angles turn about, first to last. The angles are in degrees, and always listed as x, y and z.
class RotationOrder {
 public:
  // By the file's number for it.
  explicit RotationOrder(int64_t code = 0) : axes_(kOrders[code >= 0 && code < std::ssize(kOrders) ? code : 0]) {}

  glm::dquat rotation(const glm::dvec3& angles) const {
    glm::dquat result(1, 0, 0, 0);
    for (const int axis : axes_) result = about(axis, glm::radians(angles[axis])) * result;
    return result;
  }

  // The first turn is undone before the others are measured, which keeps them right in gimbal lock.
  glm::dvec3 angles(const glm::dquat& rotation) const {
    const auto [first, second, third] = axes_;
    const double sign = (first + 1) % 3 == second ? 1 : -1;
    const glm::dmat3 whole = glm::mat3_cast(rotation);
    glm::dvec3 radians(0);
    radians[first] = std::atan2(sign * whole[second][third], whole[third][third]);
    const glm::dmat3 rest = glm::mat3_cast(rotation * about(first, -radians[first]));
    radians[second] = std::atan2(-sign * rest[first][third], rest[third][third]);
    radians[third] = std::atan2(-sign * rest[second][first], rest[second][second]);
    return glm::degrees(radians);
  }

 private:
  using Axes = std::array<int, 3>;
  static constexpr std::array<Axes, 6> kOrders{{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}}};

  static glm::dquat about(int axis, double radians) { return glm::angleAxis(radians, glm::dmat3(1)[axis]); }

  Axes axes_;
};

}  // namespace kiln::fbx
