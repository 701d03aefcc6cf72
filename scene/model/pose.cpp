#include "scene/model/pose.h"

#include <glm/mat3x3.hpp>

#include "scene/model/repair.h"

namespace kiln {
namespace {

void animate(const Channel& channel, double seconds, NodePose& pose) {
  const std::vector<double> value = channel.curve.at(seconds);
  switch (channel.property) {
    case Property::kTranslation:
      pose.translation = {value[0], value[1], value[2]};
      break;
    case Property::kRotation:
      pose.rotation = {value[3], value[0], value[1], value[2]};
      break;
    case Property::kScale:
      pose.scale = {value[0], value[1], value[2]};
      break;
    case Property::kMorphWeights:
      pose.morph_weights = value;
      break;
  }
}

void morph(const MorphTarget& target, float weight, Mesh& mesh) {
  for (size_t i = 0; i < target.positions.size(); ++i) mesh.positions[i] += weight * target.positions[i];
  for (size_t i = 0; i < target.normals.size(); ++i) mesh.normals[i] += weight * target.normals[i];
  for (size_t i = 0; i < target.tangents.size(); ++i) mesh.tangents[i] += glm::vec4(weight * target.tangents[i], 0);
}

glm::dmat4 blend_joints(const Part& part, size_t vertex, const std::vector<glm::dmat4>& joints) {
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

void apply_skin(const Skin& skin, const Pose& pose, const Part& part, Part& result) {
  std::vector<glm::dmat4> joints(skin.joints.size());
  for (size_t i = 0; i < joints.size(); ++i) joints[i] = pose.transforms[skin.joints[i]] * skin.inverse_binds[i];
  Mesh& mesh = result.mesh;
  result.origin = joints[0][3];
  size_t mirrored_vertices = 0;
  for (size_t i = 0; i < mesh.positions.size(); ++i) {
    const glm::dmat4 transform = blend_joints(part, i, joints);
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

}  // namespace

Pose pose_at(const Model& model, std::span<const Channel* const> channels, double seconds) {
  Pose pose;
  for (const Node& node : model.nodes) pose.locals.push_back(node.pose);
  for (const Channel* channel : channels) animate(*channel, seconds, pose.locals[channel->node]);
  for (size_t i = 0; i < model.nodes.size(); ++i) {
    const Node& node = model.nodes[i];
    const glm::dmat4 local = node.matrix ? *node.matrix : pose.locals[i].matrix();
    pose.transforms.push_back(node.parent ? pose.transforms[*node.parent] * local : local);
  }
  return pose;
}

bool is_skinned(const Node& node, const Part& part) { return node.skin && !part.influences.empty(); }

Part deform(const Model& model, const Pose& pose, uint32_t node, const Part& part) {
  Part result{.mesh = part.mesh};
  const std::vector<double>& weights = pose.locals[node].morph_weights;
  for (size_t i = 0; i < std::min(weights.size(), part.targets.size()); ++i) {
    if (weights[i] != 0) morph(part.targets[i], static_cast<float>(weights[i]), result.mesh);
  }
  if (is_skinned(model.nodes[node], part)) apply_skin(model.skins[*model.nodes[node].skin], pose, part, result);
  repair(result);
  return result;
}

}  // namespace kiln
