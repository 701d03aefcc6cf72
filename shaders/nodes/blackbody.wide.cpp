#include "shaders/graph/node.h"
#include "shaders/support/spectrum.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("temperature", "6500", "In kelvin; the colour changes from 800 to 12,000"),
    node_outputs("color"),
});

void compile(Node& node) { node.give("color", node.apply(blackbody_color, node.number("temperature"))); }

}  // namespace

extern constexpr ShaderNodeType blackbody_shader_node{
    {"blackbody", "The colour of something that glows with heat", kParameters}, compile};

}  // namespace kiln::KILN_ISA
