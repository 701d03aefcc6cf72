#include "core/attribute.h"
#include "shaders/graph/shading_point.h"
#include "shaders/material.h"
#include "shaders/support/ground_layers.h"
#include "shaders/support/solid_noise.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "color",
     .type = Type::kColor,
     .fallback = "[0.006, 0.035, 0.045]",
     .range = {0, 1},
     .help = "The colour of deep water"},
    {.name = "shallow_color",
     .type = Type::kColor,
     .fallback = "[0.35, 0.8, 0.75]",
     .range = {0, 1},
     .help = "The tint of the bed, before it fades"},
    {.name = "clarity",
     .fallback = "2.5",
     .range = {0.001, 1000},
     .unit = "m",
     .help = R"(The depth by which the bed has mostly faded. A mesh without the attribute "depth" is deep)"},
    {.name = "ripples", .fallback = "1", .range = {0, 20}, .help = "How steep the ripples are. 0 is a mirror"},
    {.name = "ripple_size", .fallback = "1.5", .range = {0.001, 1000}, .unit = "m", .help = "The longest ripples"},
});

// A sheet that stands for all the water below it: what the depth hides of the bed is replaced by the water's own
// colour. So it needs no closed solid, and sunlight reaches the bed without noise.
class Water : public Material {
 public:
  Water(const Value& given, const FindBitmap& /*find_bitmap*/)
      : deep_(given["color"].vec3()),
        shallow_(given["shallow_color"].vec3()),
        clarity_(given["clarity"].number()),
        ripples_(given["ripples"].number()),
        ripple_size_(given["ripple_size"].number()) {}

  void shade(const Surface& surface, Mask lanes, Shading& shading) const override {
    set_lobes(surface, lanes, shading.lobes);
  }

  void set_lobes(const Surface& surface, Mask lanes, Lobes& lobes) const override {
    constexpr float kReflectance = 0.02F;  // of an index of 1.33
    constexpr float kDeep = 30;
    const ShadingPoint& at = *surface.shading_point;
    const AttributeSample depth = at.queries->attribute(attribute_id(kDepthAttribute), at.weights);
    const Float murk = select(depth.found & lanes, clamp(depth.value.x / clarity_, 0.0F, kDeep), kDeep);
    const Float clear = select(murk < kDeep, exp(-murk), 0.0F);
    // The sheet's one colour tints both what passes and what does not, so the bed's share of it falls faster.
    const Color bed = mix(Color(shallow_), Color(1.0F), square(square(clear)));
    lobes.lanes |= lanes;
    lobes.normal = select(lanes, rippled(surface, lanes), lobes.normal);
    lobes.color = select(lanes, mix(Color(deep_), bed, square(clear)), lobes.color);
    lobes.roughness = select(lanes, kRoughness, lobes.roughness);
    lobes.features |= Lobes::kSpecular | Lobes::kTransmission;
    lobes.layers.specular_f0 = select(lanes, Color(kReflectance), lobes.layers.specular_f0);
    lobes.layers.transmission = select(lanes, sqrt(clear), lobes.layers.transmission);
  }

  std::optional<Glass> glass() const override {
    return Glass{.least_roughness = kRoughness, .most_roughness = kRoughness};
  }
  bool is_opaque(bool /*mesh_has_colors*/) const override { return true; }
  bool is_procedural() const override { return true; }

 private:
  static constexpr float kRoughness = 0.06F;

  // Ripples that are smaller than a pixel are kept, since they are what blurs a distant reflection.
  Vec3 rippled(const Surface& surface, Mask lanes) const {
    const Vec3 place = select(lanes, surface.position, Vec3(0.0F)) * Vec3(0.6F, 0.0F, 1.0F) / ripple_size_;
    const Float breeze = smoothstep(-0.4F, 0.6F, sloped_noise(place * Vec3(0.006F, 0.0F, 0.014F), 0).value);
    const Vec3 slope = sloped_noise(place, 1).slope + sloped_noise(place * 3.1F, 2).slope * (0.4F + breeze);
    // At a glancing angle, the steep ones would mirror the water itself.
    const Float steepness = min(fma(breeze, 0.02F, 0.007F) * ripples_, 0.15F * abs(dot(surface.view, surface.normal)));
    return normalize(fma(slope * Vec3(0.6F, 0.0F, 1.0F), steepness, surface.normal));
  }

  glm::vec3 deep_, shallow_;
  float clarity_;
  float ripples_;
  float ripple_size_;
};

}  // namespace

extern constexpr MaterialType water_material{
    {"water", "A lake or a river: it reflects, ripples, and hides its bed as it deepens", kParameters},
    create_material<Water>};

}  // namespace kiln::KILN_ISA
