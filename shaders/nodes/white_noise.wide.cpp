#include "shaders/support/pattern_hash.h"
#include "shaders/support/pattern_inputs.h"

namespace kiln::KILN_ISA {
namespace {

constexpr Parameter kDimensions = pattern_dimensions("noise_dimensions");

constexpr std::array kParameters = std::to_array<Parameter>({
    kDimensions,
    vector_input("vector", "", "The seed; the least change gives an unrelated result"),
    kPatternW,
    node_outputs("value color"),
});

template <int N>
void give_noise(Node& node) {
  const CoordinateSockets seed = CoordinateSockets::of(N, node.vector("vector"), node.number("w"));
  node.give("value", node.apply([](const Vec3& xyz, Float w) { return white_noise<N>(coordinates_of(xyz, w)).x; },
                                seed.xyz, seed.w));
  node.give("color", node.apply([](const Vec3& xyz, Float w) { return white_noise<N>(coordinates_of(xyz, w)); },
                                seed.xyz, seed.w));
}

void compile(Node& node) {
  std::array{give_noise<1>, give_noise<2>, give_noise<3>, give_noise<4>}[choice_index(node, kDimensions)](node);
}

}  // namespace

extern constexpr ShaderNodeType white_noise_shader_node{
    {"white_noise", "A random number or colour for each seed", kParameters}, compile};

}  // namespace kiln::KILN_ISA
