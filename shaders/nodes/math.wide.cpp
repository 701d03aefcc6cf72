#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("operation", R"("add")",
                   "add subtract multiply divide multiply_add power logarithm sqrt inverse_sqrt absolute exponent "
                   "minimum maximum less_than greater_than sign compare smooth_min smooth_max round floor ceil trunc "
                   "fract modulo floored_modulo wrap snap pingpong sine cosine tangent arcsine arccosine arctangent "
                   "arctan2 sinh cosh tanh radians degrees",
                   "Angles are in radians"),
    number_input("value", "0.5", "The first operand"),
    number_input("value_2", "0.5", "The second operand; for wrap, the maximum"),
    number_input("value_3", "0.5", "The addend, the tolerance or distance, or the minimum of wrap"),
    switch_setting("use_clamp", "false", "Keeps the result between 0 and 1"),
});

void compile(Node& node) {
  const std::string operation = node.parameters()["operation"].text();
  const int operands = operands_of(operation);
  const NumberSocket a = node.number("value");
  const NumberSocket b = operands > 1 ? node.number("value_2") : NumberSocket();
  const NumberSocket result = calculate(node, operation, a, b, operands > 2 ? node.number("value_3") : NumberSocket());
  node.give("value", node.parameters()["use_clamp"].boolean() ? saturated(node, result) : result);
}

}  // namespace

extern constexpr ShaderNodeType math_shader_node{
    {"math", "Arithmetic on numbers. What is undefined, such as a division by zero, gives zero", kParameters}, compile};

}  // namespace kiln::KILN_ISA
