#include "shaders/graph/node.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/scattering/fresnel.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("blend", "0.5", "From 0 to 1. More spreads them inwards"),
    kNormalInput,
    node_outputs("fresnel facing"),
});

void compile(Node& node) {
  const NumberSocket blend = node.number("blend");
  const NumberSocket cosine =
      node.apply_to_ray([](const ShadingPoint& point, const Vec3& normal) { return abs(dot(point.view, normal)); },
                        node.vector("normal", node.normal()));
  const auto fresnel = [](const ShadingPoint& point, Float facing, Float spread) {
    const Float inverse_ior = max(1.0F - spread, 1e-5F);
    return dielectric_reflectance(facing, select(point.backfacing, inverse_ior, 1.0F / inverse_ior));
  };
  const auto averted = [](Float facing, Float given) {
    const Float spread = clamp(given, 0.0F, 1 - 1e-5F);
    return 1.0F - safe_power(facing, select(spread < 0.5F, 2.0F * spread, 0.5F / (1.0F - spread)));
  };
  node.give("fresnel", node.apply_to_ray(fresnel, cosine, blend));
  node.give("facing", node.apply(averted, cosine, blend));
}

}  // namespace

extern constexpr ShaderNodeType layer_weight_shader_node{
    {"layer_weight", "Weights that grow towards an object's outline", kParameters}, compile};

}  // namespace kiln::KILN_ISA
