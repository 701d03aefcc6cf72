#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <glm/ext/vector_float1.hpp>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x4.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "scene/bounds.h"
#include "scene/scene.h"

namespace kiln {

enum class Interpolation : uint8_t { kStep, kLinear, kCubic };

// Keyframes as glTF stores them.
struct Curve {
  Interpolation interpolation = Interpolation::kLinear;
  // The values are unit quaternions, x y z w.
  bool is_rotation = false;
  // In order, and at least one.
  std::vector<float> times;
  // The same count of numbers for each key. A cubic key has three such runs: slope in, value, slope out.
  std::vector<double> values;

  // Before the first key and after the last, the value holds still.
  std::vector<double> at(double time) const;
};

// What every importer makes of its file. Indices are in range, and the rest is as glTF defines it.

// Each is empty or has one displacement a vertex.
struct MorphTarget {
  std::vector<glm::vec3> positions;
  std::vector<glm::vec3> normals;
  std::vector<glm::vec3> tangents;
  std::vector<glm::vec2> uvs;
  std::vector<glm::vec2> second_uvs;
  std::vector<glm::vec4> colors;
};

// Four of the joints that move each vertex.
struct Influences {
  std::vector<glm::uvec4> joints;
  std::vector<glm::vec4> weights;
};

// Triangles that take one material.
struct MeshPart {
  Mesh mesh;
  std::vector<MorphTarget> targets;
  std::vector<Influences> influences;
  // For each vertex, how much of its skinning is by dual quaternions rather than linear. Empty for none.
  std::vector<glm::vec1> dual_quaternion_shares;
  // Positions are measured from here, which keeps their precision in a model that is far from its origin.
  glm::dvec3 origin{0};
  Bounds bounds;  // of the positions
  // If Kiln made the tangents, the set of uvs that they follow. They are made again after a morph.
  std::optional<int> tangent_uv_set;

  bool deforms() const { return !targets.empty() || !influences.empty(); }
};

struct PartUse {
  uint32_t part = 0;
  uint32_t material = 0;
};

struct NodePose {
  glm::dvec3 translation{0};
  glm::dquat rotation{1, 0, 0, 0};
  glm::dvec3 scale{1};
  std::vector<double> morph_weights;
  // A hidden node shows no parts or light, and nor does any node below it. Its camera still works.
  bool visible = true;
  // Multiplies the emission of the node's light.
  double light_intensity = 1;

  glm::dmat4 matrix() const;
};

// How a node takes the scale of those above it. Its position always follows that scale.
enum class ScaleInheritance : uint8_t {
  kWhole,
  // Along the node's own axes, so that it is never sheared.
  kUnsheared,
  // The same, but without its parent's own scale, as Maya's joints do.
  kWithoutParent,
};

struct Node {
  std::string name;
  // It comes earlier in the model's list.
  std::optional<uint32_t> parent;
  NodePose pose;
  // It takes the place of the pose's transform.
  std::optional<glm::dmat4> matrix;
  ScaleInheritance scale_inheritance = ScaleInheritance::kWhole;
  std::vector<PartUse> parts;
  // If there are any, the parts stand at each of these within the node.
  std::vector<glm::dmat4> copies;
  std::optional<uint32_t> skin;
  std::optional<Camera> camera;
  std::string camera_name;
  std::optional<Light> light;
  // The width of the camera's view over its height, if the file gives it.
  std::optional<double> camera_aspect;
  // If not, the camera is used only by a job that names it.
  bool camera_is_default = true;

  size_t instances() const { return parts.size() * (copies.empty() ? 1 : copies.size()); }
};

struct Skin {
  std::vector<uint32_t> joints;
  std::vector<glm::dmat4> inverse_binds;
};

enum class Property : uint8_t {
  kTranslation,
  kRotation,
  kScale,
  kMorphWeights,
  kVisibility,  // zero hides
  // Of a node that has a light. Angles are radians from its axis.
  kLightColor,
  kLightIntensity,
  kLightRange,
  kLightAngle,
  kLightInnerAngle,
  // Of a node that has a camera: the vertical field of view in radians, or half an orthographic view's height.
  kCameraHeight,
  kMaterial,
};

struct Channel {
  // For kMaterial, it is the index of a material.
  uint32_t node = 0;
  Property property = Property::kTranslation;
  Curve curve;
  // For motion that a Curve cannot hold. It sets the node's pose, and `curve` then has only the time of its end.
  std::function<void(double seconds, NodePose&)> drive;
  // If given, the curve drives only this one of the morph weights, or of a material's pair of numbers.
  std::optional<uint32_t> element;
  // For kMaterial, a parameter, and the key of it that changes where it holds a picture.
  std::string_view parameter;
  std::string_view picture_key;
};

struct Animation {
  std::string name;
  std::vector<Channel> channels;
  // When a job names no animation, these are tried before the others.
  bool is_preferred = false;
};

// With this index of refraction, a "pbr" material's specular colour is its reflectance head-on.
inline constexpr float kInfiniteIor = 1e6;

struct ModelMaterial {
  std::string name;
  // A checked member of the material family, with tickets from Pictures in place of files.
  Value settings;
  // The library that should have defined it, if that is missing. A job must then replace the material.
  std::string missing_library;
};

struct Model {
  std::filesystem::path file;
  std::vector<Node> nodes;
  std::vector<MeshPart> parts;
  std::vector<ModelMaterial> materials;
  std::vector<Skin> skins;
  std::vector<Animation> animations;
};

// A model of one node, which holds all the parts. Each takes the material at its own index.
Model rigid_model(std::vector<MeshPart> parts, std::vector<ModelMaterial> materials);

// Twice a triangle's area, in the direction of its front. Double precision keeps that of a tiny one above zero.
inline glm::dvec3 area_vector(const Mesh& mesh, const glm::uvec3& corners) {
  const glm::dvec3 first = mesh.positions[corners.x];
  return glm::cross(glm::dvec3(mesh.positions[corners.y]) - first, glm::dvec3(mesh.positions[corners.z]) - first);
}

// Returns the index of the copy.
uint32_t duplicate_vertex(MeshPart& part, uint32_t vertex);

// Calls `visit` with each array that may have one entry a vertex.
template <class Visit>
void for_each_attribute(MeshPart& part, const Visit& visit) {
  visit(part.mesh.positions);
  visit(part.mesh.normals);
  visit(part.mesh.tangents);
  visit(part.mesh.uvs);
  visit(part.mesh.second_uvs);
  visit(part.mesh.colors);
  visit(part.dual_quaternion_shares);
  for (MorphTarget& target : part.targets) {
    visit(target.positions);
    visit(target.normals);
    visit(target.tangents);
    visit(target.uvs);
    visit(target.second_uvs);
    visit(target.colors);
  }
  for (Influences& influences : part.influences) {
    visit(influences.joints);
    visit(influences.weights);
  }
}

}  // namespace kiln
