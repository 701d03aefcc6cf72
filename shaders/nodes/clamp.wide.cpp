#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("clamp_type", R"("minmax")", "minmax range", "With range, the two may come in either order"),
    number_input("value", "1", "The number"),
    number_input("min", "0", "The least result"),
    number_input("max", "1", "The greatest result"),
});

void compile(Node& node) {
  const auto formula = [any_order = node.is("clamp_type", "range")](Float value, Float low, Float high) {
    return any_order ? clamp(value, min(low, high), max(low, high)) : clamp(value, low, high);
  };
  node.give("result", node.apply(formula, node.number("value"), node.number("min"), node.number("max")));
}

}  // namespace

extern constexpr ShaderNodeType clamp_shader_node{{"clamp", "Keeps a number between two others", kParameters}, compile};

}  // namespace kiln::KILN_ISA
