#pragma once

#include <algorithm>
#include <optional>

#include "shaders/shading.h"
#include "shaders/texture.h"

namespace kiln::KILN_ISA {

class VolumeShader;

// What holds all over a material that transmits light.
struct Glass {
  bool solid = false;       // rays pass into the object, so its back faces are always seen
  float ior = 1;            // 1 if it does not refract
  glm::vec3 extinction{0};  // what its inside absorbs, for each metre
  float least_roughness = 0, most_roughness = 0;
  bool frosted = false;  // anywhere
};

// Of a surface that light can pass straight through.
struct Transparency {
  Color passes{0.0F};
  Float solid = 1.0F;  // the weight of all else that the surface does
};

class Material {
 public:
  Material(const Value& parameters, const FindBitmap& find_bitmap);
  virtual ~Material() = default;

  // Says what the chosen lanes look like. The other lanes hold other materials, and must be left as they are.
  virtual void shade(const Surface& surface, Mask lanes, Shading& shading) const = 0;

  // Light that the surface gives off. The renderer samples such surfaces as lamps.
  virtual bool emits() const { return false; }
  virtual bool emission_varies() const { return false; }
  virtual Color emission(const TexturePoint& /*point*/) const { return Color(0.0F); }

  virtual bool uses_tangents() const { return normal_map_.texture() != nullptr; }
  // If not, only the camera meets it.
  virtual bool casts_shadows() const { return true; }
  bool double_sided() const { return double_sided_; }

  // The chance that a ray stops here.
  virtual Float opacity(const TexturePoint& point) const;
  virtual bool is_opaque(bool mesh_has_colors) const;
  // Rays stop at a tinted surface whatever its opacity, and then go on by its transparency.
  virtual bool is_tinted() const { return false; }
  virtual Transparency transparency(const TexturePoint& /*point*/) const { return {}; }

  // Whether its points need their shading_point.
  bool uses_graph() const { return uses_graph_; }
  // Whether shade() scatters by closures, and not by lobes.
  virtual bool has_closures() const { return false; }
  // Whether only shade() knows its colour and normal, so that they must be read from its lobes.
  virtual bool is_procedural() const { return false; }

  // If light passes through it, it does so by the lobes that set_lobes() gives.
  virtual std::optional<Glass> glass() const { return std::nullopt; }
  virtual void set_lobes(const Surface& /*surface*/, Mask /*lanes*/, Lobes& /*lobes*/) const {}

  // What fills the object, if anything. It lasts as long as the material.
  virtual const VolumeShader* volume() const { return nullptr; }
  // If not, the mesh only bounds that volume.
  virtual bool has_surface() const { return true; }

  Vec3 shading_normal(const Surface& surface) const { return mapped_normal(normal_map_, normal_scale_, surface); }

  KILN_INLINE Color base_color(const TexturePoint& point) const {
    return vertex_colors_ ? color_(point) * point.vertex_color : color_(point);
  }

 protected:
  // For a graph, which has none of the common parameters.
  Material();

  static Vec3 mapped_normal(const ColorMap& map, float scale, const Surface& surface);

 private:
  enum class AlphaMode : uint8_t { kOpaque, kMask, kBlend };

  ColorMap color_;
  NumberMap alpha_;
  AlphaMode alpha_mode_ = AlphaMode::kBlend;
  float alpha_cutoff_ = 0;
  ColorMap normal_map_;
  float normal_scale_ = 1;
  bool double_sided_ = true;
  bool vertex_colors_ = false;
  bool uses_graph_ = true;
};

// Each file in shaders/materials defines one, named <file>_material.
struct MaterialType {
  Declaration declaration;
  std::unique_ptr<Material> (*create)(const Value& parameters, const FindBitmap& find_bitmap);
};
std::span<const MaterialType* const> material_types();

// Takes a checked member of material_family().
std::unique_ptr<Material> make_material(const Value& parameters, const FindBitmap& find_bitmap);

template <class Kind>
std::unique_ptr<Material> create_material(const Value& parameters, const FindBitmap& find_bitmap) {
  return std::make_unique<Kind>(parameters, find_bitmap);
}

inline constexpr Parameter kBaseColor = color_map("color", "1", "The base colour");
inline constexpr Parameter kAmbient = color_map("ambient", "0", "Light from all around, which nothing shadows");

inline constexpr std::array kCommonParameters = std::to_array<Parameter>({
    color_map("normal_map", "", "A picture of normals in tangent space, with green up"),
    {.name = "normal_scale", .fallback = "1", .range = {-1000, 1000}, .help = "The normal map's strength"},
    number_map("alpha", "1", {0, 1}, "How much of the surface is there"),
    {.name = "alpha_mode",
     .type = Type::kChoice,
     .fallback = R"("blend")",
     .choices = "opaque mask blend",
     .help = "Whether alpha is ignored, cuts holes, or fades the surface"},
    {.name = "alpha_cutoff", .fallback = "0.5", .range = {0, 1e9}, .help = "A mask has holes where alpha is less"},
    {.name = "double_sided",
     .type = Type::kBoolean,
     .fallback = "true",
     .help = "If false, the camera sees through back faces, and they give off no light"},
    {.name = "vertex_colors",
     .type = Type::kBoolean,
     .fallback = "true",
     .help = "Whether the model's vertex colours multiply the colour and alpha"},
});

// A material's own parameters, followed by those that every material has.
template <size_t Count>
constexpr auto material_parameters(const Parameter (&own)[Count]) {  // NOLINT(modernize-avoid-c-arrays)
  std::array<Parameter, Count + kCommonParameters.size()> all;
  std::ranges::copy(kCommonParameters, std::ranges::copy(own, all.begin()).out);
  return all;
}

}  // namespace kiln::KILN_ISA
