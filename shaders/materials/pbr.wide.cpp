#include <cmath>
#include <glm/common.hpp>
#include <glm/exponential.hpp>

#include "shaders/graph/volume_shader.h"
#include "shaders/material.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Range kUnit{0, 1};

constexpr auto kParameters = material_parameters({
    kBaseColor,
    number_map("metallic", "0", kUnit, "0 is paint or plastic, 1 is metal"),
    number_map("roughness", "0.5", kUnit, "0 is polished, 1 is matt"),
    color_map("emission", "0", "The radiance that the surface gives off"),
    {.name = "emission_strength", .fallback = "1", .range = {0, 1e12}, .help = "Multiplies the emission"},
    {.name = "ior", .fallback = "1.5", .range = {1, 1e6}, .help = "The index of refraction"},
    number_map("specular", "1", kUnit, "The strength of a non-metal's reflection"),
    color_map("specular_color", "1", "Tints a non-metal's reflection, head-on"),
    number_map("transmission", "0", kUnit, "How much of the light that enters passes through, as in glass"),
    {.name = "thin",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "Whether light passes straight through, as at a window pane, and is not refracted into a solid"},
    {.name = "attenuation_color",
     .type = Type::kColor,
     .fallback = "1",
     .range = kUnit,
     .help = "What white light becomes after attenuation_distance inside the solid"},
    {.name = "attenuation_distance",
     .fallback = "1",
     .range = {1e-9, 1e30},
     .unit = "m",
     .help = "See attenuation_color"},
    {.name = "dispersion",
     .fallback = "0",
     .range = {0, 100},
     .help = "How far solid glass splits light into colours, as 20 over the Abbe number: 0.34 for crown glass"},
    number_map("diffuse_transmission", "0", kUnit, "How much of the matt light leaves on the far side, as from a leaf"),
    color_map("diffuse_transmission_color", "1", "The colour of that light"),
    number_map("anisotropy", "0", kUnit, "How far highlights stretch along the tangent, as on brushed metal"),
    {.name = "anisotropy_rotation",
     .fallback = "0",
     .unit = "degrees",
     .help = "Turns that direction counter-clockwise"},
    color_map("anisotropy_map", "", "A picture with the direction in red and green, and a strength in blue"),
    number_map("clearcoat", "0", kUnit, "A layer of varnish"),
    number_map("clearcoat_roughness", "0", kUnit, "The varnish's roughness"),
    color_map("clearcoat_normal_map", "", "The varnish's own normal map"),
    {.name = "clearcoat_normal_scale", .fallback = "1", .range = {-1000, 1000}, .help = "That map's strength"},
    color_map("sheen", "0", "The colour of cloth's soft edge light"),
    number_map("sheen_roughness", "0.5", kUnit, "How far the sheen spreads from the edge"),
    number_map("iridescence", "0", kUnit, "A thin film, as on a bubble"),
    {.name = "iridescence_ior", .fallback = "1.3", .range = {1, 10}, .help = "The film's index of refraction"},
    {.name = "iridescence_thickness_range",
     .type = Type::kVector2,
     .fallback = "[100, 400]",
     .range = {0, 1e5},
     .unit = "nm",
     .help = "The film at its thinnest and thickest"},
    number_map("iridescence_thickness", "1", kUnit, "Where the film is in that range"),
});

template <class Field>
KILN_INLINE void set(Mask lanes, Field& field, const std::type_identity_t<Field>& value) {
  field = select(lanes, value, field);
}

// Where a tilted normal would mirror the view into the surface itself, polished metal would turn black. So the normal
// is bent until the reflection just clears the face. A rough surface has other directions to reflect in, and keeps it.
KILN_INLINE Vec3 reflecting_outwards(const Vec3& normal, Float roughness, const Surface& surface) {
  const Vec3 mirrored = reflect(surface.view, normal);
  const Float least = min(0.9F * dot(surface.view, surface.face_normal), 0.02F);
  const Float shortfall = least - dot(mirrored, surface.face_normal);
  const Float share = select(shortfall > 0.0F, saturate(fma(roughness, -3.0F, 1.5F)), 0.0F);
  if (!any(share > 0.0F)) return normal;
  const Vec3 bent = normalize(surface.view + normalize(fma(surface.face_normal, shortfall, mirrored)));
  return normalize(mix(normal, bent, share));
}

class Pbr : public Material {
 public:
  Pbr(const Value& given, const FindBitmap& find_bitmap)
      : Material(given, find_bitmap),
        metallic_(given["metallic"], find_bitmap),
        roughness_(given["roughness"], find_bitmap),
        emission_(given["emission"], find_bitmap),
        emission_strength_(given["emission_strength"].number()),
        ior_(given["ior"].number()),
        specular_(given["specular"], find_bitmap),
        specular_color_(given["specular_color"], find_bitmap),
        transmission_(given["transmission"], find_bitmap),
        thin_(given["thin"].boolean()),
        extinction_(-glm::log(glm::max(given["attenuation_color"].vec3(), 1e-9F)) /
                    given["attenuation_distance"].number()),
        dispersion_(given["dispersion"].number()),
        diffuse_transmission_(given["diffuse_transmission"], find_bitmap),
        diffuse_transmission_color_(given["diffuse_transmission_color"], find_bitmap),
        anisotropy_(given["anisotropy"], find_bitmap),
        anisotropy_angle_(given["anisotropy_rotation"].number() * kPi / 180),
        anisotropy_map_(given["anisotropy_map"], find_bitmap, TextureUse::kData),
        coat_(given["clearcoat"], find_bitmap),
        coat_roughness_(given["clearcoat_roughness"], find_bitmap),
        coat_normal_map_(given["clearcoat_normal_map"], find_bitmap, TextureUse::kData),
        coat_normal_scale_(given["clearcoat_normal_scale"].number()),
        sheen_(given["sheen"], find_bitmap),
        sheen_roughness_(given["sheen_roughness"], find_bitmap),
        film_(given["iridescence"], find_bitmap),
        film_ior_(given["iridescence_ior"].number()),
        film_range_(given["iridescence_thickness_range"].vec2()),
        film_thickness_(given["iridescence_thickness"], find_bitmap) {
    if (ior_ != 1.5F || !specular_.is_constant(1) || !specular_color_.is_constant(1)) features_ |= Lobes::kSpecular;
    if (!transmission_.is_constant(0)) features_ |= Lobes::kTransmission;
    if (has(Lobes::kTransmission) && !thin_ && refracts() && dispersion_ > 0) features_ |= Lobes::kDispersion;
    if (!diffuse_transmission_.is_constant(0) && !transmission_.is_constant(1))
      features_ |= Lobes::kDiffuseTransmission;
    if (!anisotropy_.is_constant(0)) features_ |= Lobes::kAnisotropy;
    if (!coat_.is_constant(0)) features_ |= Lobes::kCoat;
    if (!sheen_.is_constant(0)) features_ |= Lobes::kSheen;
    if (!film_.is_constant(0)) features_ |= Lobes::kFilm;
    // It is not glass, so its inside absorbs as a volume does.
    if (has(Lobes::kDiffuseTransmission) && !thin_ && extinction_ != glm::vec3(0)) {
      inside_ = VolumeShader::absorbing(extinction_);
    }
  }

  void shade(const Surface& surface, Mask lanes, Shading& shading) const override {
    set_lobes(surface, lanes, shading.lobes);
  }

  void set_lobes(const Surface& surface, Mask lanes, Lobes& lobes) const override {
    lobes.lanes |= lanes;
    // A solid that bends no light cannot blur it either.
    const Float roughness = has(Lobes::kTransmission) && !thin_ && !refracts() ? 0.0F : saturate(roughness_(surface));
    set(lanes, lobes.normal, reflecting_outwards(shading_normal(surface), roughness, surface));
    set(lanes, lobes.color, at_most_white(base_color(surface)));
    set(lanes, lobes.metallic, saturate(metallic_(surface)));
    set(lanes, lobes.roughness, roughness);
    lobes.features |= features_;
    if (has(Lobes::kSpecular)) set_specular(surface, lanes, lobes.layers);
    if (has(Lobes::kTransmission)) set_transmission(surface, lanes, lobes.layers);
    if (has(Lobes::kDiffuseTransmission)) set_diffuse_transmission(surface, lanes, lobes.layers);
    if (has(Lobes::kAnisotropy)) set_anisotropy(surface, lanes, lobes.layers);
    if (has(Lobes::kCoat)) set_coat(surface, lanes, lobes.layers);
    if (has(Lobes::kSheen)) set_sheen(surface, lanes, lobes.layers);
    if (has(Lobes::kFilm)) set_film(surface, lanes, lobes.layers);
  }

  bool emits() const override { return emission_strength_ > 0 && !emission_.is_constant(0); }
  bool emission_varies() const override { return emission_.texture() != nullptr; }
  Color emission(const TexturePoint& point) const override { return emission_(point) * emission_strength_; }

  std::optional<Glass> glass() const override {
    // Shadow rays cannot pass glass that also diffuses light to its far side, so paths alone go through that.
    if (!has(Lobes::kTransmission) || has(Lobes::kDiffuseTransmission)) return std::nullopt;
    Glass glass{.solid = !thin_, .most_roughness = 1};
    if (!thin_) glass.extinction = extinction_;
    if (!thin_ && refracts()) glass.ior = ior_;
    if (roughness_.texture() == nullptr && !has(Lobes::kAnisotropy)) {
      glass.least_roughness = glass.most_roughness = lane_max(roughness_({}));
    }
    Lobes roughest{.roughness = glass.most_roughness};
    roughest.layers.relative_ior = glass.ior;
    glass.frosted = any(roughest.is_frosted());
    return glass;
  }

  const VolumeShader* volume() const override { return inside_ ? &*inside_ : nullptr; }

  bool uses_tangents() const override {
    return Material::uses_tangents() || has(Lobes::kAnisotropy) || coat_normal_map_.texture() != nullptr;
  }

 private:
  bool has(Lobes::Feature feature) const { return (features_ & feature) != 0; }
  // Closer to 1, the half vector of a refraction is lost to rounding.
  bool refracts() const { return ior_ > 1.005F; }

  void set_specular(const Surface& surface, Mask lanes, Layers& layers) const {
    set(lanes, layers.specular_f0, at_most_white(specular_color_(surface) * square((ior_ - 1) / (ior_ + 1))));
    set(lanes, layers.specular, saturate(specular_(surface)));
  }

  void set_transmission(const Surface& surface, Mask lanes, Layers& layers) const {
    set(lanes, layers.transmission, saturate(transmission_(surface)));
    if (thin_ || !refracts()) return;
    set(lanes, layers.relative_ior, select(surface.front, Float(ior_), 1 / ior_));
    if (has(Lobes::kDispersion)) set(lanes, layers.dispersion, dispersion_);
  }

  void set_diffuse_transmission(const Surface& surface, Mask lanes, Layers& layers) const {
    set(lanes, layers.diffuse_transmission, saturate(diffuse_transmission_(surface)));
    set(lanes, layers.diffuse_transmission_color, at_most_white(diffuse_transmission_color_(surface)));
  }

  void set_anisotropy(const Surface& surface, Mask lanes, Layers& layers) const {
    const Vec3 texel = anisotropy_map_.texture() != nullptr ? anisotropy_map_(surface) : Vec3(1.0F, 0.5F, 1.0F);
    const Float x = texel.x - 0.5F;
    const Float y = texel.y - 0.5F;
    const float cosine = std::cos(anisotropy_angle_);
    const float sine = std::sin(anisotropy_angle_);
    set(lanes, layers.anisotropy, saturate(anisotropy_(surface) * texel.z));
    set(lanes, layers.anisotropy_direction,
        surface.tangent * (x * cosine - y * sine) + surface.bitangent * (x * sine + y * cosine));
  }

  void set_coat(const Surface& surface, Mask lanes, Layers& layers) const {
    set(lanes, layers.coat, saturate(coat_(surface)));
    set(lanes, layers.coat_roughness, saturate(coat_roughness_(surface)));
    set(lanes, layers.coat_normal, mapped_normal(coat_normal_map_, coat_normal_scale_, surface));
  }

  void set_sheen(const Surface& surface, Mask lanes, Layers& layers) const {
    set(lanes, layers.sheen, at_most_white(sheen_(surface)));
    set(lanes, layers.sheen_roughness, saturate(sheen_roughness_(surface)));
  }

  void set_film(const Surface& surface, Mask lanes, Layers& layers) const {
    const Float thickness = mix(film_range_.x, film_range_.y, saturate(film_thickness_(surface)));
    set(lanes & (thickness > 0.0F), layers.film, saturate(film_(surface)));
    set(lanes, layers.film_ior, film_ior_);
    set(lanes, layers.film_thickness, thickness);
  }

  NumberMap metallic_, roughness_;
  ColorMap emission_;
  float emission_strength_;
  float ior_;
  NumberMap specular_;
  ColorMap specular_color_;
  NumberMap transmission_;
  bool thin_;
  glm::vec3 extinction_;
  std::optional<VolumeShader> inside_;
  float dispersion_;
  NumberMap diffuse_transmission_;
  ColorMap diffuse_transmission_color_;
  NumberMap anisotropy_;
  float anisotropy_angle_;
  ColorMap anisotropy_map_;
  NumberMap coat_, coat_roughness_;
  ColorMap coat_normal_map_;
  float coat_normal_scale_;
  ColorMap sheen_;
  NumberMap sheen_roughness_;
  NumberMap film_;
  float film_ior_;
  glm::vec2 film_range_;
  NumberMap film_thickness_;
  unsigned features_ = 0;
};

}  // namespace

extern constexpr MaterialType pbr_material{
    {"pbr", "Physically based: glTF's metallic-roughness model and its extensions", kParameters}, create_material<Pbr>};

}  // namespace kiln::KILN_ISA
