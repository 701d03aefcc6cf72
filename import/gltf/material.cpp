#include "import/gltf/material.h"

#include <algorithm>
#include <array>

#include "core/check.h"
#include "core/error.h"
#include "core/suggest.h"
#include "import/gltf/pointer.h"
#include "import/pictures.h"
#include "shaders/families.h"

namespace kiln::gltf {
namespace {

class MaterialReader {
 public:
  MaterialReader(const Document& document, Textures& textures, const Field& material, bool is_animated)
      : document_(document), textures_(textures), material_(material), is_animated_(is_animated) {}

  ModelMaterial read();
  size_t second_uv_set() const { return second_uv_set_; }

  void anisotropy(const Field& given) {
    set("anisotropy", unit(given["anisotropyStrength"], 0));
    set("anisotropy_rotation", glm::degrees(given["anisotropyRotation"].number(0)));
    set("anisotropy_map", texture(given["anisotropyTexture"]));
  }

  void clearcoat(const Field& given) {
    set("clearcoat", number_map(unit(given["clearcoatFactor"], 0), given["clearcoatTexture"], "red"));
    set("clearcoat_roughness",
        number_map(unit(given["clearcoatRoughnessFactor"], 0), given["clearcoatRoughnessTexture"], "green"));
    set("clearcoat_normal_map", texture(given["clearcoatNormalTexture"]));
    set("clearcoat_normal_scale", given["clearcoatNormalTexture"]["scale"].number(1));
  }

  void diffuse_transmission(const Field& given) {
    set("diffuse_transmission",
        number_map(unit(given["diffuseTransmissionFactor"], 0), given["diffuseTransmissionTexture"], "alpha"));
    set("diffuse_transmission_color", color_map(given["diffuseTransmissionColorFactor"].vector(glm::dvec3(1)),
                                                given["diffuseTransmissionColorTexture"]));
  }

  void dispersion(const Field& given) { set("dispersion", std::clamp(given["dispersion"].number(0), 0.0, 100.0)); }

  void emissive_strength(const Field& given) { set("emission_strength", given["emissiveStrength"].number(1)); }

  void ior(const Field& given) {
    const double index = given["ior"].number(1.5);
    set("ior", index == 0 ? kInfiniteIor : std::clamp<double>(index, 1, kInfiniteIor));
  }

  void iridescence(const Field& given) {
    set("iridescence", number_map(unit(given["iridescenceFactor"], 0), given["iridescenceTexture"], "red"));
    set("iridescence_ior", given["iridescenceIor"].number(1.3));
    set("iridescence_thickness_range",
        glm::vec2(given["iridescenceThicknessMinimum"].number(100), given["iridescenceThicknessMaximum"].number(400)));
    set("iridescence_thickness", number_map(1, given["iridescenceThicknessTexture"], "green"));
  }

  void sheen(const Field& given) {
    set("sheen", color_map(given["sheenColorFactor"].vector(glm::dvec3(0)), given["sheenColorTexture"]));
    set("sheen_roughness", number_map(unit(given["sheenRoughnessFactor"], 0), given["sheenRoughnessTexture"], "alpha"));
  }

  void specular(const Field& given) {
    set("specular", number_map(unit(given["specularFactor"], 1), given["specularTexture"], "alpha"));
    set("specular_color", color_map(given["specularColorFactor"].vector(glm::dvec3(1)), given["specularColorTexture"]));
  }

  void specular_glossiness(const Field& given) {
    const Field info = given["specularGlossinessTexture"];
    const double glossiness = unit(given["glossinessFactor"], 1);
    base_color(given["diffuseFactor"], given["diffuseTexture"]);
    set("metallic", 0);
    set("ior", kInfiniteIor);
    set("specular_color", color_map(given["specularFactor"].vector(glm::dvec3(1)), info));
    set("roughness", 1 - glossiness);
    const Value image = texture(info);
    if (image.is_null()) return;
    const auto convert = [glossiness](std::string blob) {
      return glossiness_to_roughness(std::move(blob), static_cast<float>(glossiness));
    };
    const std::string name = fmt::format("glossiness {}", glossiness);
    set("roughness",
        image.with("file", document_.source().pictures.add_converted(image["file"].text(), name, convert)));
  }

  void transmission(const Field& given) {
    set("transmission", number_map(unit(given["transmissionFactor"], 0), given["transmissionTexture"], "red"));
  }

  // Rays find the true thickness, so the file's only says whether there is any.
  void volume(const Field& given) {
    set("thin", given["thicknessFactor"].number(0) <= 0);
    if (!given["attenuationDistance"] && !is_animated_) return;
    set("attenuation_color", glm::vec3(glm::clamp(given["attenuationColor"].vector(glm::dvec3(1)), 0.0, 1.0)));
    set("attenuation_distance", std::clamp(given["attenuationDistance"].number(1e30), 1e-9, 1e30));
  }

 private:
  // Exporters overshoot a range by rounding, and every viewer clamps.
  static double unit(const Field& field, double fallback) { return std::clamp(field.number(fallback), 0.0, 1.0); }

  void set(const std::string& name, const Value& value) { settings_ = settings_.with(name, value); }

  // The first texture to ask gets the second set of uvs, so one that has no effect must not be read.
  Value texture(const Field& info) {
    Value image = info ? textures_.read(info) : Value();
    const size_t uv_set = Textures::uv_set_of(info);
    if (image.is_null() || uv_set == 0) return image;
    if (second_uv_set_ == 0) second_uv_set_ = uv_set;
    if (second_uv_set_ != uv_set) document_.warn("a material may use TEXCOORD_0 and only one other set of uvs");
    return image.with("uv_set", 1);
  }

  Value color_map(glm::dvec3 factor, const Field& info) {
    const glm::vec3 color = glm::max(factor, 0.0);
    const Value image = color == glm::vec3(0) && !is_animated_ ? Value() : texture(info);
    return image.is_null() ? color : image.with("factor", color);
  }

  Value number_map(double factor, const Field& info, const char* channel) {
    const Value image = factor == 0 && !is_animated_ ? Value() : texture(info);
    return image.is_null() ? factor : image.with("factor", factor).with("channel", channel);
  }

  void base_color(const Field& factor_field, const Field& info) {
    const glm::dvec4 factor = factor_field.vector(glm::dvec4(1));
    set("color", color_map(factor, info));
    if (settings_["alpha_mode"] != "opaque") set("alpha", number_map(std::clamp(factor.a, 0.0, 1.0), info, "alpha"));
  }

  const char* alpha_mode() const {
    const std::string_view mode = material_["alphaMode"].text("OPAQUE");
    if (mode == "MASK") return "mask";
    if (mode == "BLEND") return "blend";
    if (mode != "OPAQUE") material_["alphaMode"].fail(fmt::format("{} is not an alpha mode", in_quotes(mode)));
    return "opaque";
  }

  void read_lit();

  const Document& document_;
  Textures& textures_;
  Field material_;
  // Then a factor of zero may not stay so.
  bool is_animated_;
  Value settings_;
  size_t second_uv_set_ = 0;
};

struct Extension {
  std::string_view name;
  void (MaterialReader::*read)(const Field&);
};

constexpr std::string_view kUnlit = "KHR_materials_unlit";
constexpr auto kExtensions = std::to_array<Extension>({
    {"KHR_materials_anisotropy", &MaterialReader::anisotropy},
    {"KHR_materials_clearcoat", &MaterialReader::clearcoat},
    {"KHR_materials_diffuse_transmission", &MaterialReader::diffuse_transmission},
    {"KHR_materials_dispersion", &MaterialReader::dispersion},
    {"KHR_materials_emissive_strength", &MaterialReader::emissive_strength},
    {"KHR_materials_ior", &MaterialReader::ior},
    {"KHR_materials_iridescence", &MaterialReader::iridescence},
    {"KHR_materials_sheen", &MaterialReader::sheen},
    {"KHR_materials_specular", &MaterialReader::specular},
    {kSpecularGlossiness, &MaterialReader::specular_glossiness},
    {"KHR_materials_transmission", &MaterialReader::transmission},
    {"KHR_materials_volume", &MaterialReader::volume},
});

void MaterialReader::read_lit() {
  // Beside specular-glossiness, these are only a fallback for other programs.
  if (!material_.extension(kSpecularGlossiness)) {
    const Field pbr = material_["pbrMetallicRoughness"];
    base_color(pbr["baseColorFactor"], pbr["baseColorTexture"]);
    set("metallic", number_map(unit(pbr["metallicFactor"], 1), pbr["metallicRoughnessTexture"], "blue"));
    set("roughness", number_map(unit(pbr["roughnessFactor"], 1), pbr["metallicRoughnessTexture"], "green"));
  }
  set("emission", color_map(material_["emissiveFactor"].vector(glm::dvec3(0)), material_["emissiveTexture"]));
  set("normal_map", texture(material_["normalTexture"]));
  set("normal_scale", material_["normalTexture"]["scale"].number(1));
  set("thin", true);
  for (const Extension& extension : kExtensions) {
    if (const Field given = material_.extension(extension.name)) (this->*extension.read)(given);
  }
}

ModelMaterial MaterialReader::read() {
  const bool lit = !material_.extension(kUnlit);
  settings_ = Value::object({{"type", lit ? "pbr" : "unlit"},
                             {"alpha_mode", alpha_mode()},
                             {"alpha_cutoff", material_["alphaCutoff"].number(0.5)},
                             {"double_sided", material_["doubleSided"].boolean(false)},
                             {"vertex_colors", true}});
  if (lit) {
    read_lit();
  } else {
    const Field pbr = material_["pbrMetallicRoughness"];
    base_color(pbr["baseColorFactor"], pbr["baseColorTexture"]);
  }

  ModelMaterial result{.name = std::string(material_["name"].text(""))};
  // Occlusion is baked ambient shadow, which a path tracer computes for itself. Its picture need not exist, but if it
  // does, reading its name keeps outputs from overwriting it.
  if (const Field info = material_["occlusionTexture"]) textures_.read(info);
  try {
    result.settings = check_variant(material_family, settings_);
  } catch (const InputError& error) {
    material_.fail(error.what());
  }
  return result;
}

}  // namespace

bool is_material_extension(std::string_view name) {
  return name == kUnlit || std::ranges::count(kExtensions, name, &Extension::name) > 0;
}

Materials::Materials(const Document& document)
    : document_(document), textures_(document), animated_(animated_items(document, Pointer::List::kMaterials)) {}

std::optional<uint32_t> Materials::index_of(size_t material) const {
  const auto found = uses_.find(material);
  return found == uses_.end() ? std::nullopt : std::optional(found->second.index);
}

MaterialUse Materials::use(const Field& reference) {
  const auto [entry, is_new] = uses_.try_emplace(reference ? std::optional(reference.whole_number()) : std::nullopt);
  if (is_new) {
    MaterialReader reader(document_, textures_, reference ? reference.item_of(document_["materials"]) : reference,
                          reference && animated_.contains(reference.whole_number()));
    materials_.push_back(reader.read());
    entry->second = {.index = static_cast<uint32_t>(materials_.size() - 1), .second_uv_set = reader.second_uv_set()};
  }
  return entry->second;
}

}  // namespace kiln::gltf
