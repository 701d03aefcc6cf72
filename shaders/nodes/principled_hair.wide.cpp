#include "core/attribute.h"
#include "shaders/closures/closure_node.h"
#include "shaders/closures/fibre.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/strands.h"
#include "shaders/scattering/fresnel.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("model", R"("chiang")", "chiang huang", "Huang's has true glints, and can be flattened"),
    choice_setting("parametrization", R"("color")", "color melanin absorption", "Which inputs give it its colour"),
    color_input("color", "[0.017513, 0.005763, 0.002059]", "With color: about the colour of a mass of this hair"),
    number_input("melanin", "0.8", "With melanin: 0 is white, 0.25 blond, 0.75 brown and 1 black"),
    number_input("melanin_redness", "1", "With melanin: the share of the pigment that is red"),
    color_input("tint", "1", "With melanin: a dye"),
    vector_input("absorption_coefficient", "[0.245531, 0.52, 1.365]", "With absorption: how much one radius absorbs"),
    number_input("roughness", "0.3", "How far highlights spread along the strand"),
    number_input("radial_roughness", "0.3", "For chiang: how far light spreads around the strand"),
    number_input("coat", "0", "For chiang: how much smoother the first reflection is"),
    number_input("aspect_ratio", "1", "For huang: the thickness of the cross-section over its width"),
    number_input("reflection", "1", "For huang: multiplies the first reflection"),
    number_input("transmission", "1", "For huang: multiplies the light that passes through"),
    number_input("secondary_reflection", "1", "For huang: multiplies the light that is reflected once inside"),
    number_input("ior", "1.55", "The index of refraction"),
    number_input("offset", "0.034907", "The tilt of the cuticle's scales, in radians, which parts the highlights"),
    number_input("random_color", "0", "With melanin: how much that varies from strand to strand"),
    number_input("random_roughness", "0", "How much the roughness varies from strand to strand"),
    number_input("random", "", "From 0 to 1, for those two. By default each strand has its own"),
});

// The absorption that gives a mass of hair the colour exp(-1) is 1 over the square of this: Chiang et al. 2016,
// equation 9.
KILN_INLINE Float color_scale(Float radial_roughness) {
  Float sum = 0.245F;
  for (const float term : {5.574F, -10.73F, 2.532F, -0.215F, 5.969F}) sum = fma(sum, radial_roughness, term);
  return sum;
}

KILN_INLINE Color absorption_of(const Color& color, Float radial_roughness) {
  const Float scale = color_scale(radial_roughness);
  return each_channel([&](Float part) { return square(log(max(part, 1e-30F)) / scale); }, color);
}

KILN_INLINE Float varied(Float value, Float random, Float variation) {
  return value * fma(fma(random, 2.0F, -1.0F), variation, 1.0F);
}

VectorSocket absorption(const ClosureNode& shader, NumberSocket radial_roughness, NumberSocket random) {
  const Node& node = shader.node;
  if (node.is("parametrization", "absorption")) return shader.color("absorption_coefficient");
  const bool is_pigment = node.is("parametrization", "melanin");
  const VectorSocket dye = node.apply([](const Color& color, Float radial) { return absorption_of(color, radial); },
                                      shader.color(is_pigment ? "tint" : "color"), radial_roughness);
  if (!is_pigment) return dye;
  const NumberSocket variation = shader.share("random_color");
  return node.apply(
      [](const Color& tint, Float melanin, Float redness, Float own, Float amount) {
        // What Blender takes eumelanin and pheomelanin to absorb.
        const Color pigment = mix(Color(0.506F, 0.841F, 1.653F), Color(0.343F, 0.733F, 1.924F), redness);
        return non_negative(fma(pigment, -log(max(1.0F - varied(melanin, own, amount), 1e-4F)), tint));
      },
      dye, shader.amount("melanin"), shader.amount("melanin_redness"),
      node.value_of(variation) == 0.0F ? variation : random, variation);
}

// What both models take.
struct Fibre {
  VectorSocket tangent, absorption, albedo;
  NumberSocket ior, tilt, roughness;
};

void scatter_chiang(const ClosureNode& shader, const Fibre& fibre, NumberSocket radial_roughness) {
  shader.scatter(
      [](const ClosureSite& site, const Vec3& tangent, const Color& absorbed, const Color& albedo, Float ior,
         Float tilt, Float roughness, Float radial, Float coat, Float weight) {
        const ChiangHair hair{site.point.normal,
                              tangent,
                              absorbed,
                              ior,
                              tilt,
                              roughness,
                              radial,
                              coat,
                              site.closures.options().least_alpha};
        add_hair(site, hair, {albedo * weight, weight});
      },
      fibre.tangent, fibre.absorption, fibre.albedo, fibre.ior, fibre.tilt, fibre.roughness, radial_roughness,
      shader.share("coat"), shader.node.weight());
}

struct CrossSection {
  VectorSocket major_axis;
  NumberSocket minor_radius, is_met;
};

// Rays that pass beside the ellipse go on, as through a cutout.
CrossSection cross_section(const ClosureNode& shader, const VectorSocket& tangent) {
  Node& node = shader.node;
  const NumberSocket ratio = shader.amount("aspect_ratio");
  if (node.value_of(ratio) == 1.0F) return {node.constant(glm::vec3(0)), ratio, ratio};
  const auto [axis, radius, missed] = node.apply_on_surface(
      [](const ShadingPoint& point, const Vec3& along, const Vec3& own, Float aspect) {
        const Vec3 wide = point.queries->object_to_world().direction(own);
        const Float minor = select(point.queries->round_point().on_strand, clamp(aspect, 1e-3F, 1e3F), 1.0F);
        const Float inverse = min(minor, 1.0F / minor);
        return std::tuple(wide, inverse, one_if(misses_ellipse(point, along, wide, inverse) & (minor != 1.0F)));
      },
      tangent, node.attribute(kStrandNormalAttribute).value, ratio);
  node.let_through(missed, node.constant(glm::vec3(1)));
  return {axis, radius, node.apply([](Float clear) { return 1.0F - clear; }, missed)};
}

void scatter_huang(const ClosureNode& shader, const Fibre& fibre) {
  const Node& node = shader.node;
  const CrossSection section = cross_section(shader, fibre.tangent);
  const auto joined = [&](NumberSocket x, NumberSocket y, NumberSocket z) { return VectorSocket{x, y, z}; };
  shader.scatter(
      [](const ClosureSite& site, const Vec3& tangent, const Color& absorbed, const Color& albedo, const Vec3& surface,
         const Vec3& axis, const Vec3& lobes, const Vec3& sizes) {
        const auto& [ior, tilt, roughness] = surface;
        const Float alpha = max(max(roughness, 1e-3F), site.closures.options().least_alpha);
        const HuangHair hair{site.point.normal,
                             tangent,
                             absorbed,
                             ior,
                             tilt,
                             alpha,
                             axis,
                             sizes.x,
                             lobes,
                             site.point.queries->random(0, 1)};
        const Float weight = sizes.y * sizes.z;
        add_hair(site, hair, {albedo * weight, weight});
      },
      fibre.tangent, fibre.absorption, fibre.albedo, joined(fibre.ior, fibre.tilt, fibre.roughness), section.major_axis,
      joined(shader.amount("reflection"), shader.amount("transmission"), shader.amount("secondary_reflection")),
      joined(section.minor_radius, section.is_met, node.weight()));
}

void compile(Node& node) {
  const ClosureNode shader(node);
  const NumberSocket random = node.parameters().has("random")
                                  ? node.number("random")
                                  : random_of(node, &RoundPoint::on_strand, node.constant(0));
  const NumberSocket variation = node.number("random_roughness");
  const auto roughness = [&](std::string_view input) {
    if (node.value_of(variation) == 0.0F) return shader.share(input);
    return node.apply(
        [](Float value, Float own, Float amount) {
          const Float result = varied(value, own, amount);
          return select(result > 0.0F, min(result, 1.0F), 0.0F);
        },
        shader.amount(input), random, variation);
  };
  const bool is_chiang = node.is("model", "chiang");
  const NumberSocket radial = roughness(is_chiang ? "radial_roughness" : "roughness");
  Fibre fibre{
      .tangent = node.apply_on_surface(
          [](const ShadingPoint& point) { return fibre_tangent(point, point.queries->round_point(), 1); }),
      .absorption = absorption(shader, radial, random),
      .ior = shader.ior("ior"),
      .tilt = node.apply([](Float tilt) { return select(abs(tilt) < 1e3F, tilt, 0.0F); }, node.number("offset")),
      .roughness = roughness("roughness")};
  fibre.albedo = node.apply(
      [](const Color& absorbed, Float spread, Float ior) {
        const Color body = each_channel([&](Float rate) { return exp(-sqrt(rate) * color_scale(spread)); }, absorbed);
        return mix(body, Color(1.0F), max(head_on_reflectance(ior), 0.01F));
      },
      fibre.absorption, radial, fibre.ior);
  if (is_chiang) {
    scatter_chiang(shader, fibre, radial);
  } else {
    scatter_huang(shader, fibre);
  }
}

}  // namespace

extern constexpr ShaderNodeType principled_hair_shader_node{
    {"principled_hair", "A shader for hair and fur, with the light that passes through each strand", kParameters},
    compile,
    true};

}  // namespace kiln::KILN_ISA
