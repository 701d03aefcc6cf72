#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    shader_input("shader", "The first shader"),
    shader_input("shader_2", "The second shader"),
});

void compile(Node& node) {
  node.exceed_weight();
  node.include("shader", node.weight());
  node.include("shader_2", node.weight());
}

}  // namespace

extern constexpr ShaderNodeType add_shader_shader_node{
    {"add_shader", "The sum of two shaders", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
