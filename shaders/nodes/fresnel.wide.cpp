#include "shaders/scattering/fresnel.h"

#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("ior", "1.5", "The index of refraction"),
    kNormalInput,
});

void compile(Node& node) {
  const auto formula = [](const ShadingPoint& point, Float given, const Vec3& normal) {
    const Float ior = max(given, 1e-5F);
    return dielectric_reflectance(abs(dot(point.view, normal)), select(point.backfacing, 1.0F / ior, ior));
  };
  node.give("factor", node.apply_to_ray(formula, node.number("ior"), node.vector("normal", node.normal())));
}

}  // namespace

extern constexpr ShaderNodeType fresnel_shader_node{
    {"fresnel", "The share of light that a clear surface reflects towards the viewer", kParameters}, compile};

}  // namespace kiln::KILN_ISA
