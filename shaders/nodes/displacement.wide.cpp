#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("height", "0", "The pattern"),
    number_input("midlevel", "0.5", "The height that leaves the surface where it is"),
    number_input("scale", "1", "How far a height of 1 raises it"),
    kNormalInput,
    choice_setting("space", R"("object")", "object world", "Whether the distance scales with the object"),
});

void compile(Node& node) {
  const NumberSocket height = calculate(node, "subtract", node.number("height"), node.number("midlevel"));
  const NumberSocket distance = calculate(node, "multiply", height, node.number("scale"));
  VectorSocket direction = node.vector("normal", node.normal());
  if (node.is("space", "object")) {
    direction = node.apply_on_surface(
        [](const ShadingPoint& point, const Vec3& normal) {
          const Transform to_world = point.queries->object_to_world();
          return to_world.direction(normal_from_world(to_world, normal));
        },
        direction);
  }
  node.give_vector("displacement", calculate(node, "multiply", direction, VectorSocket::of(distance)));
}

}  // namespace

extern constexpr ShaderNodeType displacement_shader_node{
    {"displacement", "The vector that raises a surface along its normal", kParameters}, compile};

}  // namespace kiln::KILN_ISA
