#include "shaders/material.h"

#include "core/error.h"

namespace kiln::KILN_ISA {

std::vector<const Declaration*> material_declarations() { return declarations_of(material_types()); }

std::unique_ptr<Material> make_material(const Value& parameters, const FindBitmap& find_bitmap) {
  const MaterialType* type = find_declared(material_types(), parameters["type"].text());
  if (type == nullptr) throw InputError("there is no material of type {}", parameters["type"].dump());
  return type->create(parameters, find_bitmap);
}

Material::Material(const Value& parameters, const FindBitmap& find_bitmap)
    : color_(parameters["color"], find_bitmap),
      alpha_(parameters["alpha"], find_bitmap),
      alpha_cutoff_(parameters["alpha_cutoff"].number()),
      normal_map_(parameters["normal_map"], find_bitmap, TextureUse::kData),
      normal_scale_(parameters["normal_scale"].number()),
      double_sided_(parameters["double_sided"].boolean()),
      vertex_colors_(parameters["vertex_colors"].boolean()),
      uses_graph_(has_shader_node(parameters)) {
  if (parameters["alpha_mode"].text() == "opaque") alpha_mode_ = AlphaMode::kOpaque;
  if (parameters["alpha_mode"].text() == "mask") alpha_mode_ = AlphaMode::kMask;
}

Material::Material() : color_({}, {}), alpha_({}, {}), normal_map_({}, {}) {}

Float Material::opacity(const TexturePoint& point) const {
  if (alpha_mode_ == AlphaMode::kOpaque) return 1.0F;
  const Float alpha = vertex_colors_ ? alpha_(point) * point.vertex_alpha : alpha_(point);
  return alpha_mode_ == AlphaMode::kMask ? select(alpha >= alpha_cutoff_, Float(1.0F), 0.0F) : saturate(alpha);
}

bool Material::is_opaque(bool mesh_has_colors) const {
  if (alpha_mode_ == AlphaMode::kOpaque) return true;
  if (alpha_mode_ == AlphaMode::kMask && alpha_cutoff_ > 1) return false;
  return alpha_.is_constant(1) && !(vertex_colors_ && mesh_has_colors);
}

Vec3 Material::mapped_normal(const ColorMap& map, float scale, const Surface& surface) {
  if (map.texture() == nullptr) return surface.normal;
  const Vec3 local = fma(map(surface), 2.0F, Vec3(-1.0F));
  // A texel that lies flat or points inwards is not a normal; it is lifted just clear of the surface.
  const Vec3 lifted = surface.normal * max(local.z, 1e-3F);
  return normalize(fma(surface.tangent, local.x * scale, fma(surface.bitangent, local.y * scale, lifted)));
}

}  // namespace kiln::KILN_ISA
