#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "0", "The colour"),
    number_input("factor", "1", "How much of the change is kept"),
});

void compile(Node& node) {
  node.give("color", node.apply([](const Color& color, Float t) { return mix(color, Color(1.0F) - color, t); },
                                node.color("color"), node.number("factor")));
}

}  // namespace

extern constexpr ShaderNodeType invert_color_shader_node{{"invert_color", "A colour's negative", kParameters}, compile};

}  // namespace kiln::KILN_ISA
