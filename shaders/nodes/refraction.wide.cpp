#include "shaders/closures/closure_node.h"
#include "shaders/closures/specular.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "1", "Tints the light at each face"),
    number_input("roughness", "0", "0 is clear, and more is frosted"),
    number_input("ior", "1.45", "The index of refraction"),
    distribution_choice(R"("beckmann")", "beckmann ggx"),
    kNormalInput,
    kBumpCorrection,
});

void compile(Node& node) {
  const ClosureNode shader(node);
  shader.scatter([distribution = shader.distribution()](
                     const ClosureSite& site, const auto&... inputs) { add_refraction(site, distribution, inputs...); },
                 shader.alpha("roughness"), shader.ior("ior"), shader.weighted(shader.color("color")));
}

}  // namespace

extern constexpr ShaderNodeType refraction_shader_node{
    {"refraction", "A shader that refracts as glass does, but reflects nothing", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
