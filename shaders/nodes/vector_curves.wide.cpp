#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/curves.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    vector_input("vector", "0", "The vector"),
    curve_points("x", "Pairs of an x and its result, which a smooth curve joins"),
    curve_points("y", "The same for y"),
    curve_points("z", "The same for z"),
    kCurveFactor,
    curve_table(Type::kVector3),
    kCurveRange,
    kCurveExtend,
});

void compile(Node& node) {
  const VectorSocket vector = node.vector("vector");
  const VectorSocket curved = through_curves(node, {"x", "y", "z"}, vector);
  node.give_vector("vector", mixed(node, vector, curved, node.number("factor")));
}

}  // namespace

extern constexpr ShaderNodeType vector_curves_shader_node{
    {"vector_curves", "Takes a vector's components through curves", kParameters}, compile};

}  // namespace kiln::KILN_ISA
