#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "1", "The colour"),
    number_input("brightness", "0", "Is added to each channel"),
    number_input("contrast", "0", "Spreads the channels away from 0.5, and at -1 flattens them"),
});

void compile(Node& node) {
  const auto formula = [](const Color& color, Float brightness, Float contrast) {
    return max(fma(color, 1.0F + contrast, Color(brightness - 0.5F * contrast)), Color(0.0F));
  };
  node.give("color", node.apply(formula, node.color("color"), node.number("brightness"), node.number("contrast")));
}

}  // namespace

extern constexpr ShaderNodeType brightness_contrast_shader_node{
    {"brightness_contrast", "Changes a colour's brightness and contrast", kParameters}, compile};

}  // namespace kiln::KILN_ISA
