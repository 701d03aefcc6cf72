#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "0.5", "The colour"),
});

void compile(Node& node) {
  node.give("value", node.apply([](const Color& color) { return luminance(color); }, node.color("color")));
}

}  // namespace

extern constexpr ShaderNodeType rgb_to_bw_shader_node{{"rgb_to_bw", "A colour's luminance", kParameters}, compile};

}  // namespace kiln::KILN_ISA
