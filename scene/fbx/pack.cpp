// Lists every field that read_contents() sets.

#include <cereal/archives/binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "scene/fbx/contents.h"

namespace cereal {

template <glm::length_t kLength, class Scalar>
void serialize(auto& archive, glm::vec<kLength, Scalar>& vector) {
  archive(binary_data(&vector, sizeof vector));
}
void serialize(auto& archive, glm::dmat4& matrix) { archive(matrix[0], matrix[1], matrix[2], matrix[3]); }
void serialize(auto& archive, glm::dquat& rotation) { archive(rotation.x, rotation.y, rotation.z, rotation.w); }

template <class Archive>
void serialize(Archive& archive, kiln::Value& value) {
  std::string json = value.dump();
  archive(json);
  if constexpr (Archive::is_loading::value) value = kiln::Value::parse(json);
}

void serialize(auto& archive, kiln::Influences& influences) { archive(influences.joints, influences.weights); }

void serialize(auto& archive, kiln::Part& part) {
  kiln::Mesh& mesh = part.mesh;
  archive(mesh.positions, mesh.triangles, mesh.normals, mesh.uvs, mesh.second_uvs, part.influences);
}

void serialize(auto& archive, kiln::PartUse& use) { archive(use.part, use.material); }

void serialize(auto& archive, kiln::Node& node) {
  archive(node.name, node.parent, node.pose.translation, node.pose.rotation, node.pose.scale, node.matrix, node.parts,
          node.skin);
}

void serialize(auto& archive, kiln::Skin& skin) { archive(skin.joints, skin.inverse_binds); }

void serialize(auto& archive, kiln::Channel& channel) {
  archive(channel.node, channel.property, channel.curve.is_rotation, channel.curve.times, channel.curve.values);
}

void serialize(auto& archive, kiln::Animation& animation) { archive(animation.name, animation.channels); }

void serialize(auto& archive, kiln::ClassicMaterial& material) {
  archive(material.name, material.diffuse, material.emission, material.opacity, material.shininess, material.roughness,
          material.metallic);
  for (kiln::Value* map : material.maps()) archive(*map);
}

void serialize(auto& archive, kiln::fbx::Picture& picture) { archive(picture.path, picture.embedded); }

void serialize(auto& archive, kiln::fbx::Contents& contents) {
  kiln::Model& model = contents.model;
  archive(model.nodes, model.parts, model.skins, model.animations, contents.materials, contents.pictures,
          contents.has_blend_shapes);
}

}  // namespace cereal

namespace kiln::fbx {

std::string pack(const Contents& contents) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(contents);
  return std::move(stream).str();
}

Contents unpack(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  Contents contents;
  cereal::BinaryInputArchive{stream}(contents);
  return contents;
}

}  // namespace kiln::fbx
