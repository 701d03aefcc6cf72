#include "shaders/graph/node.h"
#include "shaders/nodes/support/hsv.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "0.8", "The colour"),
    number_input("hue", "0.5", "0.5 keeps the hue, and 0 or 1 gives its opposite"),
    number_input("saturation", "1", "Multiplies the saturation"),
    number_input("value", "1", "Multiplies the value"),
    number_input("factor", "1", "How much of the change is kept"),
});

void compile(Node& node) {
  const auto formula = [](const Color& color, Float hue, Float saturation, Float value, Float factor) {
    const Vec3 hsv = to_hsv(color);
    const Color changed = from_hsv({fract(hsv.x + hue + 0.5F), saturate(hsv.y * saturation), hsv.z * value});
    return max(mix(color, changed, factor), Color(0.0F));
  };
  node.give("color", node.apply(formula, node.color("color"), node.number("hue"), node.number("saturation"),
                                node.number("value"), node.number("factor")));
}

}  // namespace

extern constexpr ShaderNodeType hue_saturation_value_shader_node{
    {"hue_saturation_value", "Turns a colour's hue, and scales its saturation and value", kParameters}, compile};

}  // namespace kiln::KILN_ISA
