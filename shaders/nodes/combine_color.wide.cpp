#include "shaders/graph/node.h"
#include "shaders/nodes/support/hsv.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("mode", R"("rgb")", "rgb hsv hsl", "What the numbers are"),
    number_input("red", "0", "Red, or the hue from 0 to 1"),
    number_input("green", "0", "Green, or the saturation"),
    number_input("blue", "0", "Blue, the value or the lightness"),
});

void compile(Node& node) {
  const VectorSocket parts{node.number("red"), node.number("green"), node.number("blue")};
  node.give("color", node.is("mode", "rgb") ? parts : node.apply(node.is("mode", "hsv") ? from_hsv : from_hsl, parts));
}

}  // namespace

extern constexpr ShaderNodeType combine_color_shader_node{{"combine_color", "A colour of three numbers", kParameters},
                                                          compile};

}  // namespace kiln::KILN_ISA
