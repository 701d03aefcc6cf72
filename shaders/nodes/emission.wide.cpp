#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "1", "The radiance"),
    number_input("strength", "1", "Multiplies the radiance"),
});

void compile(Node& node) {
  const NumberSocket strength = node.number("strength");
  if (node.value_of(strength) == 0.0F) return;
  node.emit(node.apply([](const Color& color, Float scale) { return color * scale; }, node.color("color"), strength));
}

}  // namespace

extern constexpr ShaderNodeType emission_shader_node{
    {"emission", "A shader that gives off light: from a surface, a light or the sky", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
