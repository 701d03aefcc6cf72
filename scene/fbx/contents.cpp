#include "scene/fbx/contents.h"

#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <map>

#include "core/error.h"
#include "core/suggest.h"
#include "scene/fbx/material.h"
#include "scene/formats/polygon.h"

namespace kiln::fbx {
namespace {

constexpr double kMetresInCentimetre = 0.01;

glm::vec3 to_glm(const aiVector3D& vector) { return {vector.x, vector.y, vector.z}; }
glm::dmat4 to_glm(const aiMatrix4x4& matrix) { return glm::dmat4x3(glm::transpose(glm::make_mat4(&matrix.a1))); }

template <class Vector, class Stored, class Convert>
std::vector<Vector> attribute_of(const aiMesh& mesh, const Stored* stored, const Convert& convert) {
  std::vector<Vector> values(stored == nullptr ? 0 : mesh.mNumVertices);
  std::transform(stored, stored + values.size(), values.begin(), convert);
  return values;
}

Mesh mesh_of(const aiMesh& stored) {
  const auto vector = [](const aiVector3D& value) { return to_glm(value); };
  const auto uv = [](const aiVector3D& value) { return glm::vec2(value.x, 1 - value.y); };
  Mesh mesh{.positions = attribute_of<glm::vec3>(stored, stored.mVertices, vector),
            .normals = attribute_of<glm::vec3>(stored, stored.mNormals, vector),
            .uvs = attribute_of<glm::vec2>(stored, stored.mTextureCoords[0], uv),
            .second_uvs = attribute_of<glm::vec2>(stored, stored.mTextureCoords[1], uv)};
  for (const aiFace& face : std::span(stored.mFaces, stored.mNumFaces)) {
    triangulate({face.mIndices, face.mNumIndices}, mesh.positions, mesh.triangles);
  }
  return mesh;
}

// A vertex takes another set of four when it has filled those that there are.
std::vector<Influences> influences_of(const aiMesh& mesh) {
  constexpr uint8_t kMaxInfluences = 32;
  std::vector<Influences> sets;
  std::vector<uint8_t> counts(mesh.mNumVertices);
  for (uint32_t bone = 0; bone < mesh.mNumBones; ++bone) {
    for (const aiVertexWeight& weight : std::span(mesh.mBones[bone]->mWeights, mesh.mBones[bone]->mNumWeights)) {
      if (weight.mWeight <= 0 || counts[weight.mVertexId] == kMaxInfluences) continue;
      const int slot = counts[weight.mVertexId]++;
      if (slot / 4 == std::ssize(sets))
        sets.push_back({std::vector(counts.size(), glm::uvec4(0)), std::vector(counts.size(), glm::vec4(0))});
      sets[slot / 4].joints[weight.mVertexId][slot % 4] = bone;
      sets[slot / 4].weights[weight.mVertexId][slot % 4] = weight.mWeight;
    }
  }
  return sets;
}

// From the file's own axes and unit to Kiln's.
glm::dmat4 root_transform(const aiScene& scene) {
  const auto setting = [&]<class Number>(const std::string& key, Number value) {
    if (scene.mMetaData != nullptr) scene.mMetaData->Get(key, value);
    return value;
  };
  const double unit =
      kMetresInCentimetre * setting("UnitScaleFactor", static_cast<double>(setting("UnitScaleFactor", 1.0F)));
  glm::dmat3 axes(0);
  int row = 0;
  for (const std::string name : {"CoordAxis", "UpAxis", "FrontAxis"}) {
    axes[std::clamp(setting(name, row), 0, 2)][row] = setting(name + "Sign", 1) < 0 ? -1 : 1;
    ++row;
  }
  return (glm::determinant(axes) == 0 ? glm::dmat3(1) : axes) * (unit > 0 ? unit : kMetresInCentimetre);
}

class SceneReader {
 public:
  explicit SceneReader(const aiScene& scene) : scene_(scene) {}

  Contents read() && {
    Contents contents;
    for (const aiMesh* mesh : std::span(scene_.mMeshes, scene_.mNumMeshes)) {
      model_.parts.push_back({.mesh = mesh_of(*mesh), .influences = influences_of(*mesh)});
      contents.has_blend_shapes |= mesh->mNumAnimMeshes > 0;
    }
    for (const aiMaterial* material : std::span(scene_.mMaterials, scene_.mNumMaterials)) {
      contents.materials.push_back(read_material(scene_, *material, contents.pictures));
    }
    read_nodes();
    for (const aiAnimation* animation : std::span(scene_.mAnimations, scene_.mNumAnimations))
      read_animation(*animation);
    contents.model = std::move(model_);
    return contents;
  }

 private:
  void read_nodes() {
    model_.nodes.push_back({.matrix = root_transform(scene_)});
    std::vector<std::pair<const aiNode*, uint32_t>> queue{{scene_.mRootNode, 0}};
    for (uint32_t i = 0; i < queue.size(); ++i) {
      const auto [node, parent] = queue[i];
      // The root is Assimp's own node. Version 5.4 turns it upright, which root_transform() has done already.
      const glm::dmat4 matrix = node == scene_.mRootNode ? glm::dmat4(1) : to_glm(node->mTransformation);
      model_.nodes.push_back({.name = node->mName.C_Str(), .parent = parent, .matrix = matrix});
      nodes_by_name_.try_emplace(node->mName.C_Str(), i + 1, node);
      for (const aiNode* child : std::span(node->mChildren, node->mNumChildren)) queue.emplace_back(child, i + 1);
    }
    // Each mesh has its own bones, so it gets its own node.
    for (uint32_t i = 0; i < queue.size(); ++i) {
      for (const uint32_t mesh : std::span(queue[i].first->mMeshes, queue[i].first->mNumMeshes)) {
        const aiMesh& stored = *scene_.mMeshes[mesh];
        model_.nodes.push_back({.parent = i + 1, .parts = {{mesh, stored.mMaterialIndex}}, .skin = add_skin(stored)});
      }
    }
  }

  const std::pair<uint32_t, const aiNode*>& node_named(const aiString& name) const {
    const auto found = nodes_by_name_.find(name.C_Str());
    if (found == nodes_by_name_.end()) {
      throw InputError("it refers to a node {} that it does not have", in_quotes(name.C_Str()));
    }
    return found->second;
  }

  std::optional<uint32_t> add_skin(const aiMesh& mesh) {
    if (mesh.mNumBones == 0) return std::nullopt;
    Skin& skin = model_.skins.emplace_back();
    for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
      skin.joints.push_back(node_named(bone->mName).first);
      skin.inverse_binds.push_back(to_glm(bone->mOffsetMatrix));
    }
    return model_.skins.size() - 1;
  }

  // Only a node without a matrix can be animated.
  uint32_t animated_node(const aiString& name) {
    const auto [index, stored] = node_named(name);
    aiVector3D scale;
    aiQuaternion rotation;
    aiVector3D translation;
    stored->mTransformation.Decompose(scale, rotation, translation);
    model_.nodes[index].matrix.reset();
    model_.nodes[index].pose = {to_glm(translation), {rotation.w, rotation.x, rotation.y, rotation.z}, to_glm(scale)};
    return index;
  }

  void read_animation(const aiAnimation& stored) {
    Animation animation{.name = stored.mName.C_Str()};
    const auto add = [&]<class Key>(uint32_t node, Property property, std::span<Key> keys) {
      Curve curve{.is_rotation = property == Property::kRotation};
      for (const Key& key : keys) {
        curve.times.push_back(static_cast<float>(key.mTime / stored.mTicksPerSecond));
        curve.values.insert(curve.values.end(), {key.mValue.x, key.mValue.y, key.mValue.z});
        if constexpr (std::is_same_v<Key, aiQuatKey>) curve.values.push_back(key.mValue.w);
      }
      if (!keys.empty()) animation.channels.push_back({node, property, std::move(curve)});
    };
    for (const aiNodeAnim* channel :
         std::span(stored.mChannels, stored.mTicksPerSecond > 0 ? stored.mNumChannels : 0)) {
      const uint32_t node = animated_node(channel->mNodeName);
      add(node, Property::kTranslation, std::span(channel->mPositionKeys, channel->mNumPositionKeys));
      add(node, Property::kRotation, std::span(channel->mRotationKeys, channel->mNumRotationKeys));
      add(node, Property::kScale, std::span(channel->mScalingKeys, channel->mNumScalingKeys));
    }
    model_.animations.push_back(std::move(animation));
  }

  const aiScene& scene_;
  std::map<std::string, std::pair<uint32_t, const aiNode*>> nodes_by_name_;
  Model model_;
};

}  // namespace

Contents read_contents(std::string_view file) {
  Assimp::Importer importer;
  // Newer versions of the library would otherwise do what root_transform() does.
  importer.SetPropertyBool("AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION", true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_CAMERAS, false);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_LIGHTS, false);
  const aiScene* scene = importer.ReadFileFromMemory(file.data(), file.size(), aiProcess_ValidateDataStructure, "fbx");
  if (scene == nullptr) throw InputError("cannot be read as FBX: {}", in_quotes(importer.GetErrorString()));
  return SceneReader(*scene).read();
}

}  // namespace kiln::fbx
