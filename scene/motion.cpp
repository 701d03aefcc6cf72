#include "scene/motion.h"

#include <bit>
#include <glm/gtc/quaternion.hpp>
#include <glm/matrix.hpp>
#include <optional>

namespace kiln {
namespace {

constexpr std::string_view kMotionPrefix = ".motion";
// How far a point may stray when steps are dropped, as a share of the way that it travels.
constexpr double kPathTolerance = 0.001;

// Shoemake and Duff 1992, "Matrix animation and polar decomposition". A flat transform has none.
std::optional<glm::dquat> rotation_of(glm::dmat3 axes) {
  constexpr int kMostIterations = 30;
  for (int axis = 0; axis < 3; ++axis) axes[axis] = glm::normalize(axes[axis]);
  if (!(std::abs(glm::determinant(axes)) > 1e-6)) return std::nullopt;
  for (int i = 0; i < kMostIterations && std::abs(std::abs(glm::determinant(axes)) - 1) > 1e-12; ++i) {
    axes = (axes + glm::transpose(glm::inverse(axes))) / 2.0;
  }
  return glm::normalize(glm::quat_cast(glm::determinant(axes) < 0 ? -axes : axes));
}

// Nothing if it does not turn. What flips over between the steps is taken to shrink and grow again.
std::optional<std::pair<glm::dquat, glm::dquat>> turn_between(const glm::dmat3& from, const glm::dmat3& to) {
  if (from == to || glm::determinant(from) * glm::determinant(to) <= 0) return std::nullopt;
  const std::optional<glm::dquat> first = rotation_of(from);
  const std::optional<glm::dquat> second = rotation_of(to);
  if (!first || !second) return std::nullopt;
  return std::pair(*first, *second);
}

glm::dmat4x3 blend(const glm::dmat4x3& from, const glm::dmat4x3& to, double share) {
  if (share == 0 || share == 1) return share == 0 ? from : to;
  const glm::dmat4x3 linear = from + (to - from) * share;
  const auto turn = turn_between(glm::dmat3(from), glm::dmat3(to));
  if (!turn) return linear;
  const glm::dmat3 first_stretch = glm::transpose(glm::mat3_cast(turn->first)) * glm::dmat3(from);
  const glm::dmat3 second_stretch = glm::transpose(glm::mat3_cast(turn->second)) * glm::dmat3(to);
  const glm::dmat3 axes = glm::mat3_cast(glm::normalize(glm::slerp(turn->first, turn->second, share))) *
                          (first_stretch + (second_stretch - first_stretch) * share);
  return {axes[0], axes[1], axes[2], linear[3]};
}

// The farthest that any corner lies between its two places.
double gap(const glm::dmat4x3& one, const glm::dmat4x3& other, std::span<const glm::vec3> corners) {
  double most = 0;
  for (const glm::vec3& corner : corners) most = std::max(most, glm::length((one - other) * glm::dvec4(corner, 1)));
  return most;
}

}  // namespace

std::string motion_attribute(size_t step) { return std::string(kMotionPrefix) + std::to_string(step); }

bool is_motion_attribute(std::string_view name) { return name.starts_with(kMotionPrefix); }

std::vector<const Attribute*> motion_of(const Mesh& mesh) {
  std::vector<const Attribute*> steps;
  while (steps.size() < std::min(mesh.attributes.size(), kMostMotionSteps)) {
    const auto step = std::ranges::find(mesh.attributes, motion_attribute(steps.size()), &Attribute::name);
    if (step == mesh.attributes.end() || step->values.size() != mesh.positions.size()) break;
    steps.push_back(&*step);
  }
  if (steps.size() < 2) steps.clear();
  return steps;
}

glm::dmat4x3 transform_at(std::span<const glm::dmat4x3> steps, double time) {
  const auto [before, share] = StepBlend(steps.size(), time);
  return blend(steps[before], steps[before + 1], share);
}

size_t steps_to_turn(std::span<const glm::dmat4x3> steps, double angle) {
  double widest = 0;
  for (size_t i = 1; i < steps.size(); ++i) {
    const auto turn = turn_between(glm::dmat3(steps[i - 1]), glm::dmat3(steps[i]));
    if (turn) widest = std::max(widest, 2 * std::acos(std::min(std::abs(glm::dot(turn->first, turn->second)), 1.0)));
  }
  size_t segments = steps.size() - 1;
  for (; widest > angle && 2 * segments < kMostMotionSteps; segments *= 2) widest /= 2;
  return segments + 1;
}

void drop_needless_steps(std::vector<glm::dmat4x3>& steps, const glm::dmat4x3& middle, const Bounds& box) {
  if (std::ranges::all_of(steps, [&](const glm::dmat4x3& step) { return step == middle; })) {
    steps = {};
    return;
  }
  const std::array<glm::vec3, 8> corners = box.corners();
  double travel = 0;
  for (size_t i = 1; i < steps.size(); ++i) travel += gap(steps[i - 1], steps[i], corners);
  const auto can_skip_to = [&](size_t stride) {
    if ((steps.size() - 1) % stride != 0) return false;
    for (size_t i = 0; i + 1 < steps.size(); ++i) {
      const size_t before = i - i % stride;
      const glm::dmat4x3 guess = blend(steps[before], steps[before + stride], time_of_step(i % stride, stride + 1));
      if (!(gap(guess, steps[i], corners) <= kPathTolerance * travel)) return false;
    }
    return true;
  };
  size_t stride = std::bit_floor(steps.size() - 1);
  while (stride > 1 && !can_skip_to(stride)) stride /= 2;
  std::vector<glm::dmat4x3> kept;
  for (size_t i = 0; i < steps.size(); i += stride) kept.push_back(steps[i]);
  steps = std::move(kept);
}

}  // namespace kiln
