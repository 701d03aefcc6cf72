#include "shaders/nodes/support/phase_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = with_phase_parameters({
    color_input("color", "0.8", "What it scatters. The rest goes straight on"),
    number_input("density", "1", "How strongly it scatters, for each metre"),
});

void compile(Node& node) {
  scatter_by_phase(node, node.apply([](const Color& color, Float density) { return color * max(density, 0.0F); },
                                    node.color("color"), node.number("density")));
}

}  // namespace

extern constexpr ShaderNodeType volume_scatter_shader_node{
    {"volume_scatter", "A volume that scatters light and absorbs none, as mist does", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
