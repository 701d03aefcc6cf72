#include "shaders/closures/closure_node.h"
#include "shaders/closures/diffuse.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({kScatteredColor, kNormalInput, kBumpCorrection});

void compile(Node& node) {
  const ClosureNode shader(node);
  // Cycles bends this normal as it would a mirror's.
  shader.scatter(
      [](const ClosureSite& site, const Color& weight) { add_translucent(site, site.specular_normal(), {weight}); },
      shader.weighted(shader.color("color")));
}

}  // namespace

extern constexpr ShaderNodeType translucent_shader_node{
    {"translucent", "A shader that scatters light to its far side, as paper or a leaf does", kParameters},
    compile,
    true};

}  // namespace kiln::KILN_ISA
