#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("value", "0.5", "The number"),
});

void compile(Node& node) { node.give("value", node.number("value")); }

}  // namespace

extern constexpr ShaderNodeType value_shader_node{{"value", "A number that several nodes can share", kParameters},
                                                  compile};

}  // namespace kiln::KILN_ISA
