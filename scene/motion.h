#pragma once

// How things move while the shutter is open. Each has steps at evenly spaced times, from 0 when it opens to 1 when it
// closes. Between two steps a vertex moves in a straight line, and so does a transform's origin while its axes turn
// steadily.

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "scene/bounds.h"
#include "scene/scene.h"

namespace kiln {

// Embree takes no more.
inline constexpr size_t kMostMotionSteps = 129;

// A mesh that deforms has one of these attributes for each step. It holds how far each vertex then is from its
// position, and in w how much larger its radius is. So motion follows a mesh through welding and dicing.
std::string motion_attribute(size_t step);
bool is_motion_attribute(std::string_view name);
// In order. It is empty unless there are at least two.
std::vector<const Attribute*> motion_of(const Mesh& mesh);

// Where a time falls among two or more steps.
struct StepBlend {
  StepBlend(size_t steps, double time)
      : before(std::min(static_cast<size_t>(time * static_cast<double>(steps - 1)), steps - 2)),
        share(time * static_cast<double>(steps - 1) - static_cast<double>(before)) {}

  size_t before;
  double share;  // of the step after that
};

constexpr double time_of_step(size_t step, size_t steps) {
  return static_cast<double>(step) / static_cast<double>(steps - 1);
}

glm::dmat4x3 transform_at(std::span<const glm::dmat4x3> steps, double time);

// How many steps it takes for no transform to turn by more than `angle` radians from one to the next, within the limit.
// Matrices that are so close can be blended linearly, which shrinks them by at most angle^2 / 8.
size_t steps_to_turn(std::span<const glm::dmat4x3> steps, double angle);

// Halves the steps for as long as what lies in the box keeps to its path. It leaves none if they are all `middle`.
void drop_needless_steps(std::vector<glm::dmat4x3>& steps, const glm::dmat4x3& middle, const Bounds& box);

}  // namespace kiln
