#include "shaders/graph/node.h"
#include "shaders/nodes/support/safe_math.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "1", "The colour"),
    number_input("gamma", "1", "The exponent"),
});

Float raised(Float channel, Float gamma) {
  return select((channel > 0.0F) | (gamma == 0.0F), safe_power(channel, gamma), channel);
}

void compile(Node& node) {
  const VectorSocket color = node.color("color");
  const NumberSocket gamma = node.number("gamma");
  const auto formula = [](const Color& c, Float g) { return Color(raised(c.x, g), raised(c.y, g), raised(c.z, g)); };
  node.give("color", node.value_of(gamma) == 1.0F ? color : node.apply(formula, color, gamma));
}

}  // namespace

extern constexpr ShaderNodeType gamma_shader_node{{"gamma", "Raises a colour to a power", kParameters}, compile};

}  // namespace kiln::KILN_ISA
