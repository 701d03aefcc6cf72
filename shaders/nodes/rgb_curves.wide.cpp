#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/curves.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "1", "The colour"),
    curve_points("points", "Pairs of an input and its result, for a curve that all channels go through first"),
    curve_points("red", "The points of the red channel's own curve"),
    curve_points("green", "The same for green"),
    curve_points("blue", "The same for blue"),
    kCurveFactor,
    curve_table(Type::kVector3),
    kCurveRange,
    kCurveExtend,
});

void compile(Node& node) {
  const VectorSocket color = node.color("color");
  const VectorSocket shared{through_points(node, "points", color.x), through_points(node, "points", color.y),
                            through_points(node, "points", color.z)};
  const VectorSocket curved = through_curves(node, {"red", "green", "blue"}, shared);
  node.give("color", mixed(node, color, curved, node.number("factor")));
}

}  // namespace

extern constexpr ShaderNodeType rgb_curves_shader_node{
    {"rgb_curves", "Takes a colour's channels through curves", kParameters}, compile};

}  // namespace kiln::KILN_ISA
