#include "shaders/graph/node.h"
#include "shaders/support/spectrum.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("wavelength", "500", "In nanometres; light is seen from 380 to 780"),
    node_outputs("color"),
});

// The most that any channel reaches.
constexpr float kPeak = 2.52F;

Color color_of(Float nanometres) { return max(xyz_to_rec709(cie_observer(nanometres)) / kPeak, Color(0.0F)); }

void compile(Node& node) { node.give("color", node.apply(color_of, node.number("wavelength"))); }

}  // namespace

extern constexpr ShaderNodeType wavelength_shader_node{
    {"wavelength", "The colour of light of one wavelength", kParameters}, compile};

}  // namespace kiln::KILN_ISA
