#include "import/fbx/material.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "import/model/classic_material.h"
#include "import/pictures.h"

namespace kiln::fbx {
namespace {

using Names = std::initializer_list<std::string_view>;

constexpr double kMaxColor = 1e9;

// The format has only Lambert and Phong materials. Maya's and 3ds Max's physical ones add properties of their own,
// which come first in each list of names.
class MaterialReader {
 public:
  MaterialReader(const Document& document, const Object& material, Textures& textures, std::string_view second_uv_set)
      : document_(document),
        properties_(material.properties),
        material_(material),
        textures_(textures),
        second_uv_set_(second_uv_set) {
    document.budget().spend(material.inputs.size(), sizeof(Link));
    for (const Link& link : material.inputs) {
      if (link.object->type.ends_with("Texture") && is_switched_on(link.property))
        maps_.try_emplace(link.property, link.object);
    }
  }

  ModelMaterial read() && {
    classic_.name = material_.name;
    read_color();
    read_emission();
    read_opacity();
    read_finish();
    classic_.bump_map =
        map({"Maya|normalCamera", "Maya|TEX_normal_map", "Maya|NormalTexture", "3dsMax|Parameters|bump_map",
             "3dsMax|main|norm_map", "3dsMax|main|normalMap", "NormalMap", "Bump"});
    if (document_.is_from_blender()) classic_.bump_scale = std::clamp(properties_.number("BumpFactor", 1), -1e3, 1e3);
    const std::optional<float> transmission =
        fraction({"Maya|transmission", "3dsMax|Parameters|transparency", "3dsMax|Parameters|transmission_weight"});
    // The file does not say whether vertex colours are paint or a game's masks. They show where nothing else gives a
    // colour.
    const bool is_grey = classic_.diffuse_map.is_null() && classic_.diffuse == glm::vec3(classic_.diffuse.r);
    classic_.parameters =
        Value::object({{"transmission", double{transmission.value_or(0)}}, {"vertex_colors", is_grey}});
    warn_of_other_maps();
    return to_pbr(classic_, document_.source());
  }

 private:
  bool is_switched_on(std::string_view slot) const {
    constexpr std::string_view kStingray = "Maya|TEX_";
    return properties_.number(slot.starts_with(kStingray) ? fmt::format("Maya|use_{}", slot.substr(kStingray.size()))
                                                          : fmt::format("{}_on", slot),
                              1) != 0;
  }

  std::string_view first_present(Names names) const {
    const auto* const found = std::ranges::find_if(names, [&](std::string_view name) { return properties_.has(name); });
    return found == names.end() ? "" : *found;
  }

  std::optional<float> fraction(Names names) const {
    const std::string_view name = first_present(names);
    return name.empty() ? std::nullopt : std::optional<float>(std::clamp(properties_.number(name), 0.0, 1.0));
  }

  glm::vec3 color(std::string_view name, double factor, double fallback) const {
    return glm::clamp(properties_.vector(name, glm::dvec3(fallback)) * factor, 0.0, kMaxColor);
  }

  // The first of these that leads to a picture. The rest then count as read.
  Value map(Names names) {
    Value result;
    for (const std::string_view name : names) {
      const auto texture = maps_.extract(name);
      if (texture && result.is_null()) result = textures_.read(*texture.mapped(), second_uv_set_);
    }
    return result;
  }

  void read_color() {
    classic_.diffuse_map =
        map({"Maya|baseColor", "Maya|TEX_color_map", "Maya|DiffuseTexture", "3dsMax|Parameters|base_color_map",
             "3dsMax|main|base_color_map", "3dsMax|main|baseColorMap", "DiffuseColor"});
    const std::string_view base = first_present({"Maya|baseColor", "Maya|base_color", "3dsMax|Parameters|base_color",
                                                 "3dsMax|main|baseColor", "3dsMax|main|basecolor"});
    if (!classic_.diffuse_map.is_null()) {
      // In this format a map takes the place of its colour.
      classic_.diffuse = glm::vec3(1);
    } else if (base.empty()) {
      classic_.diffuse = color("DiffuseColor", properties_.number("DiffuseFactor", 1), classic_.diffuse.r);
    } else {
      classic_.diffuse = color(base, fraction({"Maya|base", "3dsMax|Parameters|base_weight"}).value_or(1), 1);
    }
  }

  void read_emission() {
    const std::string_view tint =
        first_present({"Maya|emissionColor", "Maya|emissive", "3dsMax|Parameters|emit_color", "3dsMax|main|emit_color",
                       "3dsMax|main|emissionColor", "EmissiveColor"});
    const std::string_view factor =
        first_present({"Maya|emission", "Maya|emissive_intensity", "3dsMax|Parameters|emission", "EmissiveFactor"});
    const double strength = std::clamp(properties_.number(factor, 1), 0.0, kMaxColor);
    const Value color_map = map({"Maya|emissionColor", "Maya|TEX_emissive_map", "3dsMax|Parameters|emit_color_map",
                                 "3dsMax|main|emit_color_map", "3dsMax|main|emissionMap", "EmissiveColor"});
    const Value strength_map = map({"Maya|emission", "3dsMax|Parameters|emission_map", "EmissiveFactor"});
    if (color_map.is_null()) {
      classic_.emission_map = strength_map;
      classic_.emission = color(tint, strength_map.is_null() ? strength : 1, 0);
    } else if (strength > 0 || !strength_map.is_null() ||
               (factor == "EmissiveFactor" && !document_.is_from_blender())) {
      // 3ds Max leaves the factor at zero when a map takes its place.
      classic_.emission_map = color_map;
      classic_.emission = glm::vec3(strength > 0 ? strength : 1);
    }
  }

  void read_opacity() {
    classic_.opacity_map =
        map({"Maya|opacity", "Maya|FalloffTexture", "3dsMax|Parameters|cutout_map", "3dsMax|main|opacity_map",
             "3dsMax|main|AlphaMap", "TransparentColor", "TransparencyFactor"});
    const glm::vec3 transparency = color("TransparentColor", properties_.number("TransparencyFactor", 1), 0);
    double opacity = 1 - (transparency.r + transparency.g + transparency.b) / 3;
    for (const std::string_view name : {"Opacity", "Maya|opacity"}) {
      if (properties_.has_own(name)) opacity = properties_.number(name, 1);
    }
    // Exporters disagree on which way transparency runs, and nobody exports what cannot be seen.
    if (opacity > 0) classic_.opacity = std::min(opacity, 1.0);
  }

  void read_finish() {
    classic_.metallic = fraction({"Maya|metalness", "Maya|metallic", "3dsMax|Parameters|metalness",
                                  "3dsMax|Parameters|base_metalness", "3dsMax|main|metalness"});
    classic_.metallic_map = map({"Maya|metalness", "Maya|TEX_metallic_map", "3dsMax|Parameters|metalness_map",
                                 "3dsMax|Parameters|base_metalness_map", "3dsMax|main|metalness_map",
                                 "3dsMax|main|metalnessMap", "ReflectionFactor"});
    classic_.roughness =
        fraction({"Maya|specularRoughness", "Maya|roughness", "3dsMax|Parameters|roughness",
                  "3dsMax|Parameters|specular_roughness", "3dsMax|main|roughness", "3dsMax|main|glossiness"});
    classic_.roughness_map =
        map({"Maya|specularRoughness", "Maya|TEX_roughness_map", "3dsMax|Parameters|roughness_map",
             "3dsMax|Parameters|specular_roughness_map", "3dsMax|main|roughness_map", "3dsMax|main|Roughness_Map",
             "3dsMax|main|roughnessMap", "3dsMax|main|glossiness_map"});
    if (classic_.roughness) {
      if (properties_.integer("3dsMax|main|useGlossiness") == 1 ||
          properties_.integer("3dsMax|Parameters|roughness_inv") != 0)
        invert_roughness();
    } else if (document_.is_from_blender()) {
      read_blender_finish();
    } else {
      read_phong_finish();
    }
  }

  void invert_roughness() {
    classic_.roughness = 1 - *classic_.roughness;
    Value& map = classic_.roughness_map;
    if (map.is_null()) return;
    const auto invert = [](std::string bitmap) {
      return glossiness_to_roughness(opacity_to_alpha(std::move(bitmap)), 1);
    };
    map = map.with("file", document_.source().pictures.add_converted(map["file"].text(), "gloss", invert));
  }

  std::optional<float> shininess() const {
    const std::string_view name = first_present({"ShininessExponent", "Shininess"});
    return name.empty() ? std::nullopt : std::optional<float>(std::clamp(properties_.number(name), 0.0, 1e9));
  }

  // Blender keeps its values in the nearest slots that the format has.
  void read_blender_finish() {
    if (const std::optional<float> exponent = shininess()) classic_.roughness = 1 - std::sqrt(*exponent) / 10;
    if (classic_.roughness_map.is_null()) classic_.roughness_map = map({"ShininessExponent", "Shininess"});
    if (!classic_.metallic) classic_.metallic = fraction({"ReflectionFactor"});
  }

  void read_phong_finish() {
    if (lower_case(material_["ShadingModel"].text()) == "lambert") {
      classic_.specular = glm::vec3(0);
      return;
    }
    classic_.shininess = shininess();
    if (properties_.has("SpecularColor") && !maps_.contains("SpecularColor") && !maps_.contains("SpecularFactor")) {
      classic_.specular = color("SpecularColor", properties_.number("SpecularFactor", 1), 0);
    }
  }

  void warn_of_other_maps() const {
    std::set<std::string_view> slots;
    for (const auto& [slot, texture] : maps_) slots.insert(slot);
    // Baked shadow and pictures of the surroundings are what a path tracer computes for itself.
    for (const std::string_view slot : {"AmbientColor", "Maya|TEX_ao_map", "3dsMax|main|ao_map", "Maya|TEX_brdf_lut",
                                        "Maya|TEX_global_diffuse_cube", "Maya|TEX_global_specular_cube"}) {
      slots.erase(slot);
    }
    document_.warn_of("maps of these kinds are not read", slots);
  }

  const Document& document_;
  const Properties& properties_;
  const Object& material_;
  Textures& textures_;
  std::string_view second_uv_set_;
  // By property, until they are read.
  std::map<std::string_view, const Object*> maps_;
  ClassicMaterial classic_;
};

}  // namespace

ModelMaterial read_material(const Document& document, const Object* material, Textures& textures,
                            std::string_view second_uv_set) {
  if (material == nullptr) return to_pbr({.name = "DefaultMaterial"}, document.source());
  return MaterialReader(document, *material, textures, second_uv_set).read();
}

}  // namespace kiln::fbx
