#pragma once

#include <algorithm>
#include <cmath>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x3.hpp>
#include <glm/trigonometric.hpp>

#include "shaders/support/list_tile.h"

namespace kiln {

// One record of a scatter node's list.
class ScatterPoint {
 public:
  // Any count of a model's variants up to 6 divides it, so each is as likely as the others.
  static constexpr int kVariants = 60;

  ScatterPoint() = default;
  // The yaw is in degrees, anticlockwise from above. `up` is a unit vector that does not point down.
  ScatterPoint(glm::vec3 foot, float size, float yaw, int variant, glm::vec3 up)
      : position(foot),
        scale(size),
        turn_(static_cast<float>(variant * kYawSteps + (rounded(yaw * kYawUnit) % kYawSteps + kYawSteps) % kYawSteps)),
        lean_(static_cast<float>((rounded(up.x * kLeanUnit) + kLeanUnit) * kLeanSteps + rounded(up.z * kLeanUnit) +
                                 kLeanUnit)) {}

  // From 0 to 360.
  float yaw() const { return static_cast<float>(static_cast<int>(turn_) % kYawSteps) / kYawUnit; }
  size_t variant(size_t count) const { return static_cast<size_t>(turn_) / kYawSteps % count; }

  glm::vec3 up() const {
    const auto lean = static_cast<int>(lean_);
    const glm::vec2 level = glm::vec2(glm::ivec2(lean / kLeanSteps, lean % kLeanSteps) - kLeanUnit) / float{kLeanUnit};
    return {level.x, std::sqrt(std::max(1 - glm::dot(level, level), 0.0F)), level.y};
  }

  // The yaw, and then the shortest turn from the vertical to up().
  glm::quat rotation() const {
    const glm::vec3 axis = up();
    return glm::normalize(glm::quat(1 + axis.y, axis.z, 0, -axis.x)) *
           glm::angleAxis(glm::radians(yaw()), glm::vec3(0, 1, 0));
  }

  glm::mat4x3 transform() const {
    const glm::mat3 axes = glm::mat3_cast(rotation()) * scale;
    return {axes[0], axes[1], axes[2], position};
  }

  // Metres east of the middle of the map, up, and south.
  glm::vec3 position{0};
  float scale = 1;

 private:
  static constexpr int kYawUnit = 100;
  static constexpr int kYawSteps = 360 * kYawUnit;
  static constexpr int kLeanUnit = 2000;
  static constexpr int kLeanSteps = 2 * kLeanUnit + 1;

  static int rounded(float value) { return static_cast<int>(std::floor(value + 0.5F)); }

  // Each is two whole numbers, in the 24 bits that a float holds exactly.
  float turn_ = 0;
  float lean_ = 0;
};

}  // namespace kiln
