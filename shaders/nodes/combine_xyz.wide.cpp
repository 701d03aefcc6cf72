#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("x", "0", "The first component"),
    number_input("y", "0", "The second"),
    number_input("z", "0", "The third"),
});

void compile(Node& node) { node.give_vector("vector", {node.number("x"), node.number("y"), node.number("z")}); }

}  // namespace

extern constexpr ShaderNodeType combine_xyz_shader_node{{"combine_xyz", "A vector of three numbers", kParameters},
                                                        compile};

}  // namespace kiln::KILN_ISA
