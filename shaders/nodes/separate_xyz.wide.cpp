#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    vector_input("vector", "0", "The vector"),
    node_outputs("x y z"),
});

void compile(Node& node) {
  const VectorSocket vector = node.vector("vector");
  node.give("x", vector.x);
  node.give("y", vector.y);
  node.give("z", vector.z);
}

}  // namespace

extern constexpr ShaderNodeType separate_xyz_shader_node{{"separate_xyz", "The three numbers of a vector", kParameters},
                                                         compile};

}  // namespace kiln::KILN_ISA
