#include "shaders/closures/diffuse.h"

#include "shaders/closures/closure_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kScatteredColor,
    number_input("roughness", "0", "0 is Lambert's even scattering; more is flatter and dustier, as on clay"),
    kNormalInput,
    kBumpCorrection,
    kDiffuseBounces,
});

void compile(Node& node) {
  const ClosureNode shader(node);
  const VectorSocket color = shader.color("color");
  shader.scatter([](const ClosureSite& site, const auto&... layer) { add_diffuse(site, {layer...}); },
                 shader.weighted(color), shader.share("roughness"),
                 node.parameters()[kDiffuseBounces.name].boolean() ? color : VectorSocket());
}

}  // namespace

extern constexpr ShaderNodeType diffuse_shader_node{{"diffuse", "A matt shader", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
