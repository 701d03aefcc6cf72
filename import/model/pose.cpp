#include "import/model/pose.h"

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>
#include <glm/mat3x3.hpp>
#include <numbers>

#include "import/model/dual_quaternion.h"
#include "import/model/repair.h"
#include "scene/finite.h"
#include "scene/motion.h"

namespace kiln {
namespace {

constexpr double kMaxMagnitude = 1e12;

// A cubic curve can overshoot its keys, so each value is held within its range.
float within(double value, double low, double high) { return static_cast<float>(std::clamp(value, low, high)); }

void set_morph_weights(const Channel& channel, const std::vector<double>& value, std::vector<double>& weights) {
  if (!channel.element) {
    weights = value;
    return;
  }
  weights.resize(std::max<size_t>(weights.size(), *channel.element + 1));
  weights[*channel.element] = value[0];
}

void animate(const Channel& channel, double seconds, Pose& pose) {
  constexpr double kRightAngle = std::numbers::pi / 2;
  if (channel.drive) {
    channel.drive(seconds, pose.locals[channel.node]);
    return;
  }
  const std::vector<double> value = channel.curve.at(seconds);
  const uint32_t node = channel.node;
  switch (channel.property) {
    case Property::kTranslation:
      pose.locals[node].translation = {value[0], value[1], value[2]};
      break;
    case Property::kRotation:
      pose.locals[node].rotation = {value[3], value[0], value[1], value[2]};
      break;
    case Property::kScale:
      pose.locals[node].scale = {value[0], value[1], value[2]};
      break;
    case Property::kMorphWeights:
      set_morph_weights(channel, value, pose.locals[node].morph_weights);
      break;
    case Property::kVisibility:
      pose.locals[node].visible = value[0] != 0;
      break;
    case Property::kLightColor:
      pose.lights.at(node).emission = glm::clamp(glm::dvec3(value[0], value[1], value[2]), 0.0, kMaxMagnitude);
      break;
    case Property::kLightIntensity:
      pose.locals[node].light_intensity = within(value[0], 0, kMaxMagnitude);
      break;
    case Property::kLightRange:
      // A range of zero would stand for none.
      if (Light& light = pose.lights.at(node); light.type != LightType::kSun)
        light.range = within(value[0], 1 / kMaxMagnitude, kMaxMagnitude);
      break;
    case Property::kLightAngle:
      pose.lights.at(node).angle = within(value[0], 0, kRightAngle);
      break;
    case Property::kLightInnerAngle:
      pose.lights.at(node).inner_angle = within(value[0], 0, kRightAngle);
      break;
    case Property::kCameraHeight: {
      Camera& camera = pose.cameras.at(node);
      camera.half_height = camera.orthographic ? within(std::abs(value[0]), 1 / kMaxMagnitude, kMaxMagnitude)
                                               : std::tan(within(value[0], 1e-6, 3.14) / 2);
      break;
    }
    case Property::kMaterial:
      break;
  }
}

// An attribute that the mesh lacks cannot be displaced.
template <class Vector>
void displace(const std::vector<Vector>& displacements, float weight, std::vector<Vector>& values) {
  for (size_t i = 0; i < std::min(displacements.size(), values.size()); ++i) values[i] += weight * displacements[i];
}

void morph(const MorphTarget& target, float weight, Mesh& mesh) {
  displace(target.positions, weight, mesh.positions);
  displace(target.normals, weight, mesh.normals);
  displace(target.uvs, weight, mesh.uvs);
  displace(target.second_uvs, weight, mesh.second_uvs);
  displace(target.colors, weight, mesh.colors);
  for (size_t i = 0; i < target.tangents.size(); ++i) mesh.tangents[i] += glm::vec4(weight * target.tangents[i], 0);
}

glm::dmat4 blend_joints(const MeshPart& part, size_t vertex, const std::vector<glm::dmat4>& joints) {
  glm::dmat4 sum(0);
  double total = 0;
  for (const Influences& influences : part.influences) {
    for (int i = 0; i < 4; ++i) {
      const double weight = influences.weights[vertex][i];
      if (weight <= 0) continue;
      sum += joints[influences.joints[vertex][i]] * weight;
      total += weight;
    }
  }
  return total > 0 ? sum / total : joints[0];
}

void apply_skin(const Skin& skin, const Pose& pose, const MeshPart& part, MeshPart& result) {
  std::vector<glm::dmat4> joints(skin.joints.size());
  for (size_t i = 0; i < joints.size(); ++i) joints[i] = pose.transforms[skin.joints[i]] * skin.inverse_binds[i];
  std::optional<DualQuaternionJoints> dual;
  if (!part.dual_quaternion_shares.empty()) dual.emplace(joints);
  Mesh& mesh = result.mesh;
  result.origin = joints[0][3];
  size_t mirrored_vertices = 0;
  for (size_t i = 0; i < mesh.positions.size(); ++i) {
    glm::dmat4 transform = blend_joints(part, i, joints);
    if (dual) transform = dual->blend(part, i, transform);
    const glm::dmat3 linear(transform);
    const bool mirrors = glm::determinant(linear) < 0;
    mirrored_vertices += mirrors ? 1 : 0;
    mesh.positions[i] = glm::dvec3(transform * glm::dvec4(mesh.positions[i], 1)) - result.origin;
    if (!mesh.normals.empty()) mesh.normals[i] = glm::dvec3(mesh.normals[i]) * glm::inverse(linear);
    if (!mesh.tangents.empty()) {
      mesh.tangents[i] = {linear * glm::dvec3(mesh.tangents[i]), mirrors ? -mesh.tangents[i].w : mesh.tangents[i].w};
    }
  }
  if (2 * mirrored_vertices > mesh.positions.size()) {
    for (glm::uvec3& corners : mesh.triangles) std::swap(corners.y, corners.z);
  }
}

// Takes the place of the plain product of transforms, in a model where some node does not inherit its scale whole.
void inherit_scales(const Model& model, Pose& pose) {
  std::vector<glm::dmat4> unscaled(model.nodes.size());
  std::vector<glm::dvec3> inherited(model.nodes.size(), glm::dvec3(1));
  for (size_t i = 0; i < model.nodes.size(); ++i) {
    const Node& node = model.nodes[i];
    const NodePose& local = pose.locals[i];
    NodePose rigid{.translation = local.translation, .rotation = local.rotation};
    glm::dmat4 above = node.parent ? pose.transforms[*node.parent] : glm::dmat4(1);
    if (node.parent && node.scale_inheritance != ScaleInheritance::kWhole) {
      const glm::dvec3 parent_scale = inherited[*node.parent] * pose.locals[*node.parent].scale;
      inherited[i] = node.scale_inheritance == ScaleInheritance::kUnsheared ? parent_scale : inherited[*node.parent];
      rigid.translation *= parent_scale;
      above = unscaled[*node.parent];
    }
    unscaled[i] = above * (node.matrix ? *node.matrix : rigid.matrix());
    pose.transforms[i] = glm::scale(unscaled[i], inherited[i] * local.scale);
  }
}

std::vector<glm::dvec3> positions_in(const Pose& pose, const Model& model, uint32_t node, const MeshPart& part) {
  MeshPart moved{.mesh = {.positions = part.mesh.positions}};
  const std::vector<double>& weights = pose.locals[node].morph_weights;
  for (size_t i = 0; i < std::min(weights.size(), part.targets.size()); ++i) {
    if (weights[i] != 0) displace(part.targets[i].positions, static_cast<float>(weights[i]), moved.mesh.positions);
  }
  if (is_skinned(model.nodes[node], part)) apply_skin(model.skins[*model.nodes[node].skin], pose, part, moved);
  std::vector<glm::dvec3> positions(moved.mesh.positions.begin(), moved.mesh.positions.end());
  for (glm::dvec3& position : positions) position += moved.origin;
  return positions;
}

// As attributes. The steps are doubled until that adds little to the curves on which the vertices move.
std::vector<Attribute> motion_in(std::span<const Pose> poses, const Model& model, uint32_t node, const MeshPart& part) {
  // Of the farthest offset. What then remains between the steps is about a quarter of it.
  constexpr float kSlightBend = 0.05F;
  const std::vector<glm::dvec3> middle = positions_in(poses[poses.size() / 2], model, node, part);
  std::vector<std::vector<glm::vec4>> offsets(poses.size());
  offsets[poses.size() / 2].resize(middle.size());
  float farthest = 0;
  size_t stride = poses.size() / 2;
  for (;; stride /= 2) {
    for (size_t step = 0; step < poses.size(); step += stride) {
      if (!offsets[step].empty()) continue;
      for (size_t i = 0; const glm::dvec3& position : positions_in(poses[step], model, node, part)) {
        const glm::vec4 offset(position - middle[i++], 0);
        farthest =
            std::max(farthest, glm::length(offsets[step].emplace_back(all_finite(offset) ? offset : glm::vec4(0))));
      }
    }
    float bend = 0;
    for (size_t step = stride; step < poses.size(); step += 2 * stride) {
      for (size_t i = 0; i < middle.size(); ++i)
        bend = std::max(
            bend, glm::distance(offsets[step][i], (offsets[step - stride][i] + offsets[step + stride][i]) / 2.0F));
    }
    if (stride == 1 || bend <= kSlightBend * farthest) break;
  }
  std::vector<Attribute> steps;
  for (size_t step = 0; step < poses.size() && farthest > 0; step += stride)
    steps.push_back({motion_attribute(steps.size()), std::move(offsets[step])});
  return steps;
}

}  // namespace

Pose pose_at(const Model& model, std::span<const Channel* const> channels, double seconds, std::optional<double> held) {
  Pose pose;
  for (uint32_t i = 0; i < model.nodes.size(); ++i) {
    const Node& node = model.nodes[i];
    pose.locals.push_back(node.pose);
    if (node.light) pose.lights[i] = *node.light;
    if (node.camera) pose.cameras[i] = *node.camera;
  }
  for (const Channel* channel : channels) {
    const bool jumps = !channel->drive && channel->curve.interpolation == Interpolation::kStep;
    animate(*channel, jumps ? held.value_or(seconds) : seconds, pose);
  }
  for (size_t i = 0; i < model.nodes.size(); ++i) {
    const Node& node = model.nodes[i];
    const glm::dmat4 local = node.matrix ? *node.matrix : pose.locals[i].matrix();
    pose.transforms.push_back(node.parent ? pose.transforms[*node.parent] * local : local);
    pose.visible.push_back(pose.locals[i].visible && (!node.parent || pose.visible[*node.parent]));
  }
  for (auto& [node, light] : pose.lights) {
    light.emission = glm::dvec3(light.emission) * pose.locals[node].light_intensity;
    light.inner_angle = std::min(light.inner_angle, light.angle);
  }
  const auto inherits_whole = [](const Node& node) { return node.scale_inheritance == ScaleInheritance::kWhole; };
  if (!std::ranges::all_of(model.nodes, inherits_whole)) inherit_scales(model, pose);
  return pose;
}

bool is_skinned(const Node& node, const MeshPart& part) { return node.skin && !part.influences.empty(); }

MeshPart deform(const Model& model, std::span<const Pose> poses, uint32_t node, const MeshPart& part) {
  const Pose& pose = poses[poses.size() / 2];
  MeshPart result{.mesh = part.mesh};
  if (poses.size() > 1)
    std::ranges::move(motion_in(poses, model, node, part), std::back_inserter(result.mesh.attributes));
  const std::vector<double>& weights = pose.locals[node].morph_weights;
  bool morphed = false;
  for (size_t i = 0; i < std::min(weights.size(), part.targets.size()); ++i) {
    if (weights[i] == 0) continue;
    morph(part.targets[i], static_cast<float>(weights[i]), result.mesh);
    morphed = true;
  }
  const bool remakes_tangents = morphed && part.tangent_uv_set;
  if (remakes_tangents) {
    // That may split vertices, whose joints go with them.
    result.influences = part.influences;
    result.dual_quaternion_shares = part.dual_quaternion_shares;
    repair(result);
    add_tangents(result, *part.tangent_uv_set);
  }
  if (is_skinned(model.nodes[node], part)) {
    apply_skin(model.skins[*model.nodes[node].skin], pose, remakes_tangents ? result : part, result);
  }
  result.influences = {};
  result.dual_quaternion_shares = {};
  repair(result);
  return result;
}

}  // namespace kiln
