#include "shaders/support/pattern_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    kPatternVector,
    color_input("color1", "0.8", "Where the factor is 1"),
    color_input("color2", "0.2", "Where the factor is 0"),
    kPatternScale,
    node_outputs("color factor"),
});

void compile(Node& node) {
  const NumberSocket factor = node.apply(
      [](const Vec3& place) {
        const Vec3 at = off_boundaries(place);
        return to_float((to_int(floor(at.x)) ^ to_int(floor(at.y)) ^ to_int(floor(at.z))) & 1);
      },
      scaled_vector(node));
  node.give("color", node.apply([](Float odd, const Color& first,
                                   const Color& second) { return select(odd == 1.0F, first, second); },
                                factor, node.color("color1"), node.color("color2")));
  node.give("factor", factor);
}

}  // namespace

extern constexpr ShaderNodeType checker_texture_shader_node{
    {"checker_texture", "Cubes of two colours, as in Blender", kParameters}, compile};

}  // namespace kiln::KILN_ISA
