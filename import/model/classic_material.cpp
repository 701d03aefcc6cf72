#include "import/model/classic_material.h"

#include <algorithm>

#include "core/check.h"
#include "core/error.h"
#include "core/suggest.h"
#include "import/files.h"
#include "import/pictures.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// Some exporters write black where a map takes the colour's place.
Value colored(const Value& map, const glm::vec3& color) {
  if (map.is_null()) return color;
  return color == glm::vec3(0) ? map : map.with("factor", color);
}

Value converted(const Value& map, Pictures& pictures, const std::string& name, const Pictures::Conversion& convert) {
  return map.is_null() ? map : map.with("file", pictures.add_converted(map["file"].text(), name, convert));
}

double unit(float number) { return std::clamp(number, 0.0F, 1.0F); }

// A Blinn-Phong exponent n gives the highlight of a microfacet width of sqrt(2 / (n + 2)), which is roughness squared.
double roughness_of(const ClassicMaterial& classic) {
  if (classic.roughness) return unit(*classic.roughness);
  return classic.shininess ? std::pow(2 / (std::max(*classic.shininess, 0.0F) + 2.0), 0.25) : 0.5;
}

}  // namespace

Value uv_mapped(const Pictures::Ticket& ticket, glm::vec2 scale, glm::vec2 offset) {
  return Value::object(
      {{"type", "image"}, {"file", ticket}, {"scale", scale}, {"offset", glm::vec2(offset.x, 1 - scale.y - offset.y)}});
}

ModelMaterial to_pbr(const ClassicMaterial& classic, const ModelSource& source) {
  const Value opacity_map = converted(classic.opacity_map, source.pictures, "opacity", opacity_to_alpha);
  Value settings = Value::object({
      {"type", "pbr"},
      {"color", colored(classic.diffuse_map, classic.diffuse)},
      {"emission", colored(classic.emission_map, classic.emission)},
      {"alpha", opacity_map.is_null() ? unit(classic.opacity)
                                      : colored(opacity_map.with("channel", "alpha"), glm::vec3(classic.opacity))},
      {"roughness", classic.roughness_map.is_null() ? roughness_of(classic) : classic.roughness_map},
      {"metallic", classic.metallic_map.is_null() ? unit(classic.metallic.value_or(0)) : classic.metallic_map},
      // Modelling programs take a half as the usual strength.
      {"specular", classic.specular_map.is_null()
                       ? unit(2 * std::max({classic.specular.r, classic.specular.g, classic.specular.b}))
                       : classic.specular_map},
      {"normal_map", converted(classic.bump_map, source.pictures, "bump", bump_to_normals)},
      {"normal_scale", classic.bump_scale},
  });
  for (const auto& [name, value] : classic.parameters.entries()) settings = settings.with(name, value);
  return {.name = classic.name,
          .settings = reading(fmt::format("{}: material {}", shown(source.file), in_quotes(classic.name)),
                              [&] { return check_variant(material_family, settings); })};
}

}  // namespace kiln
