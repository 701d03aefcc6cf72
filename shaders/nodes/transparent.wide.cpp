#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters =
    std::to_array<Parameter>({color_input("color", "1", "The share of the light that passes")});

void compile(Node& node) { node.let_through(node.constant(1), node.color("color")); }

}  // namespace

extern constexpr ShaderNodeType transparent_shader_node{
    {"transparent", "A shader that lets light straight through", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
