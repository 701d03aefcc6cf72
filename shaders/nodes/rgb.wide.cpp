#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "0.5", "The colour"),
});

void compile(Node& node) { node.give("color", node.color("color")); }

}  // namespace

extern constexpr ShaderNodeType rgb_shader_node{{"rgb", "A colour that several nodes can share", kParameters}, compile};

}  // namespace kiln::KILN_ISA
