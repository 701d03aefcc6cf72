#include "scene/fbx/material.h"

#include <assimp/material.h>

#include <algorithm>

namespace kiln::fbx {
namespace {

class MaterialReader {
 public:
  MaterialReader(const aiScene& scene, const aiMaterial& material, std::vector<Picture>& pictures)
      : scene_(scene), material_(material), pictures_(pictures) {}

  ClassicMaterial read() const {
    ClassicMaterial classic{
        .name = material_.GetName().C_Str(),
        .shininess = number(AI_MATKEY_SHININESS),
        .roughness = number(AI_MATKEY_ROUGHNESS_FACTOR),
        .metallic = number(AI_MATKEY_METALLIC_FACTOR),
        .diffuse_map = map({aiTextureType_BASE_COLOR, aiTextureType_DIFFUSE}),
        .emission_map = map({aiTextureType_EMISSION_COLOR, aiTextureType_EMISSIVE}),
        .opacity_map = map({aiTextureType_OPACITY}),
        .roughness_map = map({aiTextureType_DIFFUSE_ROUGHNESS}),
        .metallic_map = map({aiTextureType_METALNESS}),
        .bump_map = map({aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA, aiTextureType_HEIGHT})};
    // In this format a map takes the place of its colour.
    classic.diffuse = classic.diffuse_map.is_null() ? color(AI_MATKEY_COLOR_DIFFUSE, classic.diffuse) : glm::vec3(1);
    classic.emission =
        classic.emission_map.is_null() ? color(AI_MATKEY_COLOR_EMISSIVE, classic.emission) : glm::vec3(1);
    // Exporters disagree on which way transparency runs, and nobody exports what cannot be seen.
    if (const float opacity = number(AI_MATKEY_OPACITY).value_or(1); opacity > 0) classic.opacity = opacity;
    if (is_from_blender()) read_blender_slots(classic);
    return classic;
  }

 private:
  bool is_from_blender() const {
    aiString generator;
    return scene_.mMetaData != nullptr && scene_.mMetaData->Get("SourceAsset_Generator", generator) &&
           std::string_view(generator.C_Str()).starts_with("Blender");
  }

  // Blender keeps roughness and metalness in the nearest slots that the format has.
  void read_blender_slots(ClassicMaterial& classic) const {
    if (!classic.metallic) classic.metallic = number(AI_MATKEY_REFLECTIVITY);
    if (classic.roughness_map.is_null()) classic.roughness_map = map({aiTextureType_SHININESS});
  }

  std::optional<float> number(const char* key, unsigned type, unsigned index) const {
    float value = 0;
    return material_.Get(key, type, index, value) == aiReturn_SUCCESS ? std::optional(value) : std::nullopt;
  }

  glm::vec3 color(const char* key, unsigned type, unsigned index, const glm::vec3& fallback) const {
    aiColor3D value(fallback.r, fallback.g, fallback.b);
    material_.Get(key, type, index, value);
    return glm::max(glm::vec3(value.r, value.g, value.b), 0.0F);
  }

  size_t index_of(const char* path) const {
    const auto known = std::ranges::find(pictures_, path, &Picture::path);
    if (known != pictures_.end()) return known - pictures_.begin();
    Picture& picture = pictures_.emplace_back(Picture{.path = path});
    // A height of zero marks a whole file, whose length is the width.
    if (const aiTexture* embedded = scene_.GetEmbeddedTexture(path); embedded != nullptr && embedded->mHeight == 0) {
      picture.embedded.emplace(reinterpret_cast<const char*>(embedded->pcData), embedded->mWidth);
    }
    return pictures_.size() - 1;
  }

  Value map(std::initializer_list<aiTextureType> types) const {
    for (const aiTextureType type : types) {
      aiString path;
      if (material_.GetTexture(type, 0, &path) != aiReturn_SUCCESS || path.length == 0) continue;
      aiUVTransform transform;
      int uv_set = 0;
      material_.Get(AI_MATKEY_UVTRANSFORM(type, 0), transform);
      material_.Get(AI_MATKEY_UVWSRC(type, 0), uv_set);
      return uv_mapped(std::to_string(index_of(path.C_Str())), {transform.mScaling.x, transform.mScaling.y},
                       {transform.mTranslation.x, transform.mTranslation.y})
          .with("uv_set", uv_set == 1 ? 1 : 0);
    }
    return {};
  }

  const aiScene& scene_;
  const aiMaterial& material_;
  std::vector<Picture>& pictures_;
};

}  // namespace

ClassicMaterial read_material(const aiScene& scene, const aiMaterial& material, std::vector<Picture>& pictures) {
  return MaterialReader(scene, material, pictures).read();
}

}  // namespace kiln::fbx
