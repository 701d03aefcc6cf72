#include "import/model/model.h"

#include <algorithm>
#include <glm/gtc/quaternion.hpp>
#include <span>

namespace kiln {

namespace {

// Runs of a cubic key.
constexpr size_t kSlopeIn = 0;
constexpr size_t kValue = 1;
constexpr size_t kSlopeOut = 2;

std::span<const double> run_of(const Curve& curve, size_t key, size_t run = kValue) {
  const bool cubic = curve.interpolation == Interpolation::kCubic;
  const size_t key_width = curve.values.size() / curve.times.size();
  const size_t width = cubic ? key_width / 3 : key_width;
  return std::span(curve.values).subspan((key * key_width) + (cubic ? run * width : 0), width);
}

std::vector<double> slerp(std::span<const double> from, std::span<const double> to, double t) {
  const auto quaternion = [](std::span<const double> q) { return glm::normalize(glm::dquat(q[3], q[0], q[1], q[2])); };
  const glm::dquat between = glm::slerp(quaternion(from), quaternion(to), t);
  return {between.x, between.y, between.z, between.w};
}

}  // namespace

std::vector<double> Curve::at(double time) const {
  // Keys are single precision, so a frame that falls on one must be compared as such to land on it.
  const size_t next = std::ranges::upper_bound(times, static_cast<float>(time)) - times.begin();
  const size_t key = std::max<size_t>(next, 1) - 1;
  const std::span<const double> from = run_of(*this, key);
  std::vector<double> result(from.begin(), from.end());
  if (next == 0 || next == times.size() || interpolation == Interpolation::kStep) return result;

  const std::span<const double> to = run_of(*this, next);
  const double duration = static_cast<double>(times[next]) - times[key];
  const double t = std::clamp((time - times[key]) / duration, 0.0, 1.0);
  if (interpolation == Interpolation::kLinear && is_rotation) return slerp(from, to, t);
  for (size_t i = 0; i < result.size(); ++i) {
    if (interpolation == Interpolation::kLinear) {
      result[i] = std::lerp(from[i], to[i], t);
    } else {
      const double slopes = ((1 - t) * run_of(*this, key, kSlopeOut)[i]) - (t * run_of(*this, next, kSlopeIn)[i]);
      result[i] = std::lerp(from[i], to[i], t * t * (3 - (2 * t))) + (duration * t * (1 - t) * slopes);
    }
  }
  return result;
}

glm::dmat4 NodePose::matrix() const {
  glm::dmat4 result = glm::mat4_cast(glm::normalize(rotation));
  for (int axis = 0; axis < 3; ++axis) result[axis] *= scale[axis];
  result[3] = {translation, 1};
  return result;
}

uint32_t duplicate_vertex(MeshPart& part, uint32_t vertex) {
  for_each_attribute(part, [vertex](auto& values) {
    if (!values.empty()) values.push_back(values[vertex]);
  });
  for (Attribute& attribute : part.mesh.attributes) attribute.values.push_back(attribute.values[vertex]);
  return static_cast<uint32_t>(part.mesh.positions.size() - 1);
}

Model rigid_model(std::vector<MeshPart> parts, std::vector<ModelMaterial> materials) {
  Node node;
  for (uint32_t i = 0; i < parts.size(); ++i) node.parts.push_back({.part = i, .material = i});
  return {.nodes = {std::move(node)}, .parts = std::move(parts), .materials = std::move(materials)};
}

}  // namespace kiln
