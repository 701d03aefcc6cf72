#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/curves.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("value", "1", "The number"),
    curve_points("points", "Pairs of an input and its result, which a smooth curve joins"),
    kCurveFactor,
    curve_table(Type::kNumber),
    kCurveRange,
    kCurveExtend,
});

void compile(Node& node) {
  const NumberSocket value = node.number("value");
  const NumberSocket curved = through_table(node, 0, through_points(node, "points", value));
  node.give("value", mixed(node, value, curved, node.number("factor")));
}

}  // namespace

extern constexpr ShaderNodeType float_curve_shader_node{{"float_curve", "Takes a number through a curve", kParameters},
                                                        compile};

}  // namespace kiln::KILN_ISA
