#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("factor", "0.5", "The second shader's share"),
    shader_input("shader", "The first shader"),
    shader_input("shader_2", "The second shader"),
});

void compile(Node& node) {
  const NumberSocket factor = node.number("factor");
  if (const std::optional<float> fixed = node.value_of(factor); fixed && (*fixed <= 0 || *fixed >= 1)) {
    node.include(*fixed <= 0 ? "shader" : "shader_2", node.weight());
    return;
  }
  const auto [first, second] = node.apply(
      [](Float weight, Float share) { return std::tuple(weight * (1.0F - saturate(share)), weight * saturate(share)); },
      node.weight(), factor);
  node.include("shader", first);
  node.include("shader_2", second);
}

}  // namespace

extern constexpr ShaderNodeType mix_shader_shader_node{
    {"mix_shader", "A blend of two shaders", kParameters}, compile, true};

}  // namespace kiln::KILN_ISA
