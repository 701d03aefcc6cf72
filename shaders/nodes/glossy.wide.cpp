#include "shaders/closures/closure_node.h"
#include "shaders/closures/specular.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kScatteredColor,
    number_input("roughness", "0.5", "0 is a mirror"),
    number_input("anisotropy", "0",
                 "From -1 to 1. It stretches highlights along the tangent, or if positive across it"),
    number_input("rotation", "0", "Turns the tangent. 1 is a whole turn"),
    distribution_choice(R"("multi_ggx")", "beckmann ggx ashikhmin_shirley multi_ggx"),
    kNormalInput,
    kTangentInput,
    kBumpCorrection,
});

std::tuple<Float, Float> stretched(Float alpha, Float anisotropy) {
  const Float aspect = 1.0F - min(abs(anisotropy), 0.99F);
  const Float wide = min(alpha / aspect, 1.0F);
  const Float narrow = alpha * aspect;
  return {select(anisotropy < 0.0F, wide, narrow), select(anisotropy < 0.0F, narrow, wide)};
}

void compile(Node& node) {
  const ClosureNode shader(node);
  const NumberSocket anisotropy = node.number("anisotropy");
  const auto [along, across] = node.apply(stretched, shader.alpha("roughness"), anisotropy);
  const VectorSocket color = shader.color("color");
  shader.scatter(
      [distribution = shader.distribution()](const ClosureSite& site, const Color& weight, const Color& bounce_color,
                                             const auto&... roughness) {
        Reflector reflector(site, distribution, {roughness...});
        reflector.add_mirror(weight, bounce_color);
        reflector.reflect();
      },
      shader.weighted(color), color, along, across,
      node.value_of(anisotropy) == 0.0F ? VectorSocket() : shader.tangent("rotation"));
}

}  // namespace

extern constexpr ShaderNodeType glossy_shader_node{
    {"glossy", "A shader that reflects as much at every angle, sharply or blurred", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
