#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    vector_input("vector", "0", "The vector"),
});

void compile(Node& node) { node.give_vector("vector", node.vector("vector")); }

}  // namespace

extern constexpr ShaderNodeType vector_shader_node{{"vector", "A vector that several nodes can share", kParameters},
                                                   compile};

}  // namespace kiln::KILN_ISA
