#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("strength", "100", "The strength before any falloff"),
    number_input("smooth", "0", "Dims the light nearer than about the square root of this"),
    node_outputs("quadratic linear constant"),
});

// Light already falls with the square of the distance, so the others make up for that.
void compile(Node& node) {
  const auto [quadratic, linear, constant] = node.apply_to_ray(
      [](const ShadingPoint& point, Float strength, Float smooth) {
        const Mask is_near = point.ray.length < 1e18F;
        const Float distance = select(is_near, point.ray.length, 1.0F);
        const Float squared = square(distance);
        strength *= select(is_near & (smooth > 0.0F), squared / (smooth + squared), 1.0F);
        return std::tuple{strength, strength * distance, strength * squared};
      },
      node.number("strength"), node.number("smooth"));
  node.give("quadratic", quadratic);
  node.give("linear", linear);
  node.give("constant", constant);
}

}  // namespace

extern constexpr ShaderNodeType light_falloff_shader_node{
    {"light_falloff", "A strength with which a light fades otherwise than by the square of the distance", kParameters},
    compile};

}  // namespace kiln::KILN_ISA
