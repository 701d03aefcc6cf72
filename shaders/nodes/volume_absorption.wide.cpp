#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "0.8", "What it lets through"),
    number_input("density", "1", "How strongly it absorbs the rest, for each metre"),
});

void compile(Node& node) {
  node.absorb(node.apply([](const Color& color, Float density) { return (Color(1.0F) - color) * max(density, 0.0F); },
                         node.color("color"), node.number("density")));
}

}  // namespace

extern constexpr ShaderNodeType volume_absorption_shader_node{
    {"volume_absorption", "A volume that only dims light, as tea or ink does", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
