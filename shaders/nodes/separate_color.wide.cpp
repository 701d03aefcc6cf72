#include "shaders/graph/node.h"
#include "shaders/nodes/support/hsv.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("mode", R"("rgb")", "rgb hsv hsl", "What the outputs hold. Their names stay the same"),
    color_input("color", "0.8", "The colour"),
    node_outputs("red green blue"),
});

void compile(Node& node) {
  VectorSocket parts = node.color("color");
  if (!node.is("mode", "rgb")) parts = node.apply(node.is("mode", "hsv") ? to_hsv : to_hsl, parts);
  node.give("red", parts.x);
  node.give("green", parts.y);
  node.give("blue", parts.z);
}

}  // namespace

extern constexpr ShaderNodeType separate_color_shader_node{
    {"separate_color", "The three numbers of a colour", kParameters}, compile};

}  // namespace kiln::KILN_ISA
