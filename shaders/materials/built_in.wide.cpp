#include "shaders/material.h"
#include "shaders/support/finish.h"
#include "shaders/support/solid_noise.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = material_parameters({
    color_map("color", "1", "Multiplies the model's colours, except those of bark"),
});

// Detail that is finer than the triangles.
struct Grain {
  Color tint{1.0F};
  Vec3 slope{0.0F};
};

// Plates between upright furrows, with patches of lichen.
Grain bark(const Vec3& at) {
  const SlopedNoise ridges = sloped_noise(at * Vec3(17.0F, 2.6F, 17.0F), 0);
  const SlopedNoise flakes = sloped_noise(at * Vec3(55.0F, 30.0F, 55.0F), 1);
  const Float across = fma(flakes.value, 0.14F, ridges.value);
  const Float plate = smoothstep(0.0F, 0.2F, abs(across));
  const Float lichen = smoothstep(0.15F, 0.45F, fma(flakes.value, 0.4F, sloped_noise(at * 2.7F, 2).value)) * plate;
  return {
      mix(Color(fma(plate, 0.85F, 0.35F) * fma(flakes.value, 0.6F, 1.0F)), Color(1.5F, 1.9F, 1.9F), 0.6F * lichen),
      fma(ridges.slope * Vec3(1.0F, 0.15F, 1.0F), copy_sign(fma(plate, -0.6F, 0.75F), across), flakes.slope * 0.2F)};
}

// Dark dashes run round the trunk, among black scars.
Grain birch_bark(const Vec3& at) {
  const SlopedNoise dashes = sloped_noise(at * Vec3(9.0F, 60.0F, 9.0F), 0);
  const Float scars = fma(dashes.value, 0.25F, sloped_noise(at * Vec3(3.0F, 4.5F, 3.0F), 1).value);
  const Float dark = max(0.7F * smoothstep(0.25F, 0.4F, dashes.value), smoothstep(0.2F, 0.3F, scars));
  return {Color(fma(dark, -0.92F, 1.0F)), dashes.slope * fma(dark, 0.25F, 0.04F)};
}

// Creased at every scale from a hand to a crystal, with rosettes of lichen.
Grain stone(const Vec3& at) {
  Grain grain;
  Float mottle = 0.0F;
  for (int octave = 0; const float frequency : {4.0F, 11.0F, 30.0F, 85.0F}) {
    const SlopedNoise noise = sloped_noise(at * frequency, octave++);
    mottle += noise.value;
    grain.slope = fma(noise.slope, copy_sign(0.11F, -noise.value), grain.slope);
  }
  const NoiseCell cell = noise_cell(at * 7.0F);
  const Float inside = fma(cell.random.x, 0.4F, fma(mottle, 0.2F, 0.05F)) - length(cell.from_site);
  const Color lichen = mix(Color(1.9F, 2.0F, 1.9F), Color(1.9F, 1.7F, 0.6F), smoothstep(0.5F, 0.8F, cell.random.y));
  grain.tint = mix(Color(max(fma(mottle, 0.42F, 1.0F), 0.3F)), lichen, 0.7F * smoothstep(0.0F, 0.05F, inside));
  return grain;
}

// Uneven from the trowel, and streaked by rain.
Grain plaster(const Vec3& at) {
  const SlopedNoise waves = sloped_noise(at * 2.2F, 0);
  const SlopedNoise grit = sloped_noise(at * 24.0F, 1);
  const Float streaks = sloped_noise(at * Vec3(5.0F, 0.45F, 5.0F), 2).value + fma(grit.value, 0.3F, 0.7F * waves.value);
  return {mix(Color(1.0F), Color(0.72F, 0.7F, 0.64F), smoothstep(-0.1F, 0.9F, streaks)),
          fma(waves.slope, 0.012F, grit.slope * 0.06F)};
}

Grain boards(const Vec3& at) {
  const SlopedNoise fibres = sloped_noise(at * Vec3(35.0F, 1.6F, 35.0F), 0);
  const Float bleached = smoothstep(-0.3F, 0.6F, sloped_noise(at * Vec3(2.5F, 0.8F, 2.5F), 1).value);
  return {mix(Color(0.9F), Color(1.25F, 1.45F, 1.75F), bleached) * fma(fibres.value, 0.7F, 1.0F), fibres.slope * 0.1F};
}

// Old panes are not quite flat.
Grain glass(const Vec3& at) { return {Color(1.0F), sloped_noise(at * 2.0F, 0).slope * 0.015F}; }

struct Substance {
  float roughness;
  float specular;
  // Head-on. A window has four faces that reflect.
  float reflectance = 0.04F;
  // The light that passes through, over that which is scattered back.
  float translucency = 0;
  Grain (*grain)(const Vec3& at) = nullptr;
  // Autumn turns the leaves, and not the trunk.
  bool takes_tint = true;
};

// In the order of Finish.
constexpr auto kSubstances = std::to_array<Substance>({
    {.roughness = 0.6F, .specular = 0.7F},
    {.roughness = 0.48F, .specular = 0.45F, .translucency = 1},
    {.roughness = 0.65F, .specular = 0.2F, .translucency = 0.55F},
    {.roughness = 0.9F, .specular = 0.15F, .grain = bark, .takes_tint = false},
    {.roughness = 0.6F, .specular = 0.4F, .grain = birch_bark, .takes_tint = false},
    {.roughness = 0.8F, .specular = 0.35F, .grain = stone},
    {.roughness = 0.9F, .specular = 0.2F, .grain = plaster},
    {.roughness = 0.75F, .specular = 0.3F, .grain = boards},
    {.roughness = 0.04F, .specular = 1, .reflectance = 0.14F, .grain = glass},
});

class BuiltIn : public Material {
 public:
  using Material::Material;

  void shade(const Surface& surface, Mask lanes, Shading& shading) const override {
    const Float finish = floor(clamp(surface.uv.x, 0.0F, static_cast<float>(kSubstances.size() - 1)));
    for (float index = 0; const Substance& substance : kSubstances) {
      if (const Mask own = lanes & (finish == index++); any(own)) set_lobes_of(substance, surface, own, shading.lobes);
    }
  }

  bool is_procedural() const override { return true; }

 private:
  void set_lobes_of(const Substance& substance, const Surface& surface, Mask lanes, Lobes& lobes) const {
    Color color = substance.takes_tint ? base_color(surface) : surface.vertex_color;
    Vec3 normal = shading_normal(surface);
    if (substance.grain != nullptr) {
      const Grain grain = substance.grain(select(lanes, surface.position, Vec3(0.0F)));
      color = color * grain.tint;
      normal = bumped_normal(normal, grain.slope, surface.view);
    }
    // The two sides share the light, so each is made brighter by as much as it loses.
    color = at_most_white(color * (1 + substance.translucency));
    lobes.lanes |= lanes;
    lobes.normal = select(lanes, normal, lobes.normal);
    lobes.color = select(lanes, color, lobes.color);
    lobes.roughness = select(lanes, substance.roughness, lobes.roughness);
    lobes.features |= Lobes::kSpecular;
    Layers& layers = lobes.layers;
    layers.specular = select(lanes, substance.specular, layers.specular);
    layers.specular_f0 = select(lanes, Color(substance.reflectance), layers.specular_f0);
    if (substance.translucency == 0) return;
    // Light that has crossed a leaf has lost most of its blue.
    const Color through = at_most_white(color * Color(1.2F, 1.15F, 0.5F));
    lobes.features |= Lobes::kDiffuseTransmission;
    layers.diffuse_transmission =
        select(lanes, substance.translucency / (1 + substance.translucency), layers.diffuse_transmission);
    layers.diffuse_transmission_color = select(lanes, through, layers.diffuse_transmission_color);
  }
};

}  // namespace

extern constexpr MaterialType built_in_material{
    {"built_in", "The leaves, bark, stone, plaster and glass of the built-in models", kParameters},
    create_material<BuiltIn>};

}  // namespace kiln::KILN_ISA
