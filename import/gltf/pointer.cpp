#include "import/gltf/pointer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace kiln::gltf {
namespace {

using List = Pointer::List;

// In the order of Pointer::List.
constexpr auto kListPrefixes = std::to_array<std::string_view>(
    {"/nodes/", "/meshes/", "/materials/", "/cameras/", "/extensions/KHR_lights_punctual/lights/"});

Field items_of(const Document& document, List list) {
  if (list == List::kLights) return document.root().extension("KHR_lights_punctual")["lights"];
  const std::string_view prefix = kListPrefixes[static_cast<size_t>(list)];
  return document[prefix.substr(1, prefix.size() - 2)];
}

// The paths of both tables leave out this start.
constexpr std::string_view kMaterialExtension = "extensions/KHR_materials_";
constexpr std::string_view kTextureTransform = "/extensions/KHR_texture_transform/";

struct Factor {
  std::string_view path;
  MaterialTarget target;
};

constexpr auto kFactors = std::to_array<Factor>({
    {"alphaCutoff", {"alpha_cutoff"}},
    {"emissiveFactor", {"emission", 3}},
    {"normalTexture/scale", {"normal_scale"}},
    {"pbrMetallicRoughness/baseColorFactor", {.parameter = "color", .width = 4, .count = 3}},
    {"pbrMetallicRoughness/baseColorFactor", {.parameter = "alpha", .width = 4, .first = 3, .count = 1}},
    {"pbrMetallicRoughness/metallicFactor", {"metallic"}},
    {"pbrMetallicRoughness/roughnessFactor", {"roughness"}},
    {"anisotropy/anisotropyStrength", {"anisotropy"}},
    {"anisotropy/anisotropyRotation", {.parameter = "anisotropy_rotation", .is_angle = true}},
    {"clearcoat/clearcoatFactor", {"clearcoat"}},
    {"clearcoat/clearcoatRoughnessFactor", {"clearcoat_roughness"}},
    {"clearcoat/clearcoatNormalTexture/scale", {"clearcoat_normal_scale"}},
    {"diffuse_transmission/diffuseTransmissionFactor", {"diffuse_transmission"}},
    {"diffuse_transmission/diffuseTransmissionColorFactor", {"diffuse_transmission_color", 3}},
    {"dispersion/dispersion", {"dispersion"}},
    {"emissive_strength/emissiveStrength", {"emission_strength"}},
    {"ior/ior", {"ior"}},
    {"iridescence/iridescenceFactor", {"iridescence"}},
    {"iridescence/iridescenceIor", {"iridescence_ior"}},
    {"iridescence/iridescenceThicknessMinimum", {.parameter = "iridescence_thickness_range", .element = 0}},
    {"iridescence/iridescenceThicknessMaximum", {.parameter = "iridescence_thickness_range", .element = 1}},
    {"sheen/sheenColorFactor", {"sheen", 3}},
    {"sheen/sheenRoughnessFactor", {"sheen_roughness"}},
    {"specular/specularFactor", {"specular"}},
    {"specular/specularColorFactor", {"specular_color", 3}},
    {"transmission/transmissionFactor", {"transmission"}},
    {"volume/attenuationColor", {"attenuation_color", 3}},
    {"volume/attenuationDistance", {"attenuation_distance"}},
});

// Each texture, and a parameter that reads it.
constexpr auto kTextures = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"emissiveTexture", "emission"},
    {"normalTexture", "normal_map"},
    {"pbrMetallicRoughness/baseColorTexture", "color"},
    {"pbrMetallicRoughness/baseColorTexture", "alpha"},
    {"pbrMetallicRoughness/metallicRoughnessTexture", "metallic"},
    {"pbrMetallicRoughness/metallicRoughnessTexture", "roughness"},
    {"anisotropy/anisotropyTexture", "anisotropy_map"},
    {"clearcoat/clearcoatTexture", "clearcoat"},
    {"clearcoat/clearcoatRoughnessTexture", "clearcoat_roughness"},
    {"clearcoat/clearcoatNormalTexture", "clearcoat_normal_map"},
    {"diffuse_transmission/diffuseTransmissionTexture", "diffuse_transmission"},
    {"diffuse_transmission/diffuseTransmissionColorTexture", "diffuse_transmission_color"},
    {"iridescence/iridescenceTexture", "iridescence"},
    {"iridescence/iridescenceThicknessTexture", "iridescence_thickness"},
    {"pbrSpecularGlossiness/diffuseTexture", "color"},
    {"pbrSpecularGlossiness/diffuseTexture", "alpha"},
    {"pbrSpecularGlossiness/specularGlossinessTexture", "specular_color"},
    {"pbrSpecularGlossiness/specularGlossinessTexture", "roughness"},
    {"sheen/sheenColorTexture", "sheen"},
    {"sheen/sheenRoughnessTexture", "sheen_roughness"},
    {"specular/specularTexture", "specular"},
    {"specular/specularColorTexture", "specular_color"},
    {"transmission/transmissionTexture", "transmission"},
});

constexpr auto kTransformKeys = std::to_array<MaterialTarget>({
    {.width = 2, .picture_key = "offset"},
    {.width = 2, .picture_key = "scale"},
    {.picture_key = "rotation", .is_angle = true},
});

}  // namespace

std::optional<Pointer> pointer_of(const Document& document, const Field& target) {
  const std::string_view path = target["path"].text();
  if (path != "pointer") {
    if (!target["node"]) return std::nullopt;
    return Pointer{List::kNodes, target["node"].index_in(document["nodes"]), path};
  }
  const Field field = target.extension(kPointerExtension)["pointer"];
  const std::string_view text = field.text("");
  const auto* prefix =
      std::ranges::find_if(kListPrefixes, [&](std::string_view start) { return text.starts_with(start); });
  if (prefix == kListPrefixes.end()) return std::nullopt;
  Pointer pointer{.list = static_cast<List>(prefix - kListPrefixes.begin())};
  const auto [end, error] = std::from_chars(text.begin() + prefix->size(), text.end(), pointer.index);
  if (error != std::errc() || end == text.end() || *end != '/') return std::nullopt;
  if (const size_t count = items_of(document, pointer.list).size(); pointer.index >= count)
    field.fail(fmt::format("index {} is out of range: there are {}", pointer.index, count));
  pointer.path = {end + 1, text.end()};
  return pointer;
}

std::set<uint32_t> animated_items(const Document& document, List list, std::string_view path) {
  std::set<uint32_t> items;
  for (const Field& animation : document["animations"].items()) {
    for (const Field& channel : animation["channels"].items()) {
      const std::optional<Pointer> pointer = pointer_of(document, channel["target"]);
      if (pointer && pointer->list == list && pointer->path.starts_with(path)) items.insert(pointer->index);
    }
  }
  return items;
}

std::optional<std::vector<MaterialTarget>> material_targets(std::string_view path) {
  if (path.starts_with(kMaterialExtension)) path.remove_prefix(kMaterialExtension.size());
  std::vector<MaterialTarget> targets;
  // Rays find the true occlusion and thickness.
  if (path.starts_with("occlusionTexture/") || path.starts_with("volume/thicknessTexture/")) return targets;
  for (const Factor& factor : kFactors) {
    if (path == factor.path) targets.push_back(factor.target);
  }
  for (const auto& [texture, parameter] : kTextures) {
    for (MaterialTarget target : kTransformKeys) {
      target.parameter = parameter;
      if (path.starts_with(texture) && path == fmt::format("{}{}{}", texture, kTextureTransform, target.picture_key))
        targets.push_back(target);
    }
  }
  return targets.empty() ? std::nullopt : std::optional(targets);
}

}  // namespace kiln::gltf
