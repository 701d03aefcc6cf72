#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "import/gltf/document.h"

namespace kiln::gltf {

class Textures {
 public:
  explicit Textures(const Document& document) : document_(document) {}

  // A textureInfo as an "image" texture, with its sampler and transform but no uv set. Null if its only picture is in
  // an unsupported extension.
  Value read(const Field& info);

  // The number of the TEXCOORD attribute that a textureInfo uses.
  static size_t uv_set_of(const Field& info);

 private:
  Pictures::Ticket ticket_of(const Field& reference);

  const Document& document_;
  std::map<size_t, Pictures::Ticket> tickets_;
};

inline constexpr std::string_view kSpecularGlossiness = "KHR_materials_pbrSpecularGlossiness";

bool is_material_extension(std::string_view name);

struct MaterialUse {
  uint32_t index = 0;  // in the model
  // The number of the TEXCOORD attribute that it wants as the second uvs, or zero for none.
  size_t second_uv_set = 0;
};

// Turns the materials that primitives use into members of Kiln's material family.
class Materials {
 public:
  explicit Materials(const Document& document);

  // The field holds a material's index, or is absent for glTF's default material.
  MaterialUse use(const Field& reference);
  // Of one of the file's materials, in the model, if it is in use.
  std::optional<uint32_t> index_of(size_t material) const;

  std::vector<ModelMaterial> take() && { return std::move(materials_); }

 private:
  const Document& document_;
  Textures textures_;
  std::set<uint32_t> animated_;
  std::map<std::optional<size_t>, MaterialUse> uses_;
  std::vector<ModelMaterial> materials_;
};

}  // namespace kiln::gltf
