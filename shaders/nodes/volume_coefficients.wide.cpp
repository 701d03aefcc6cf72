#include "shaders/nodes/support/phase_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = with_phase_parameters({
    vector_input("absorption_coefficients", "1", "Of red, green and blue, for each metre"),
    vector_input("scatter_coefficients", "1", "Of red, green and blue, for each metre"),
    vector_input("emission_coefficients", "0", "The radiance that each metre adds"),
});

void compile(Node& node) {
  node.absorb(node.vector("absorption_coefficients"));
  scatter_by_phase(node, node.vector("scatter_coefficients"));
  node.emit(node.vector("emission_coefficients"));
}

}  // namespace

extern constexpr ShaderNodeType volume_coefficients_shader_node{
    {"volume_coefficients", "A volume given by its physical coefficients", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
