#include "shaders/graph/node.h"
#include "shaders/nodes/support/arithmetic.h"
#include "shaders/nodes/support/rotation.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("rotation_type", R"("axis_angle")", "axis_angle x_axis y_axis z_axis euler_xyz",
                   "How the turn is given"),
    vector_input("vector", "0", "The vector"),
    vector_input("center", "0", "The point that stays still"),
    vector_input("axis", "[0, 0, 1]", "For axis_angle"),
    number_input("angle", "0", "In radians"),
    vector_input("rotation", "0", "For euler_xyz: radians about x, then y, then z"),
    switch_setting("invert", "false", "Undoes the turn instead"),
});

VectorSocket turned(const Node& node, const VectorSocket& vector) {
  const bool invert = node.parameters()["invert"].boolean();
  if (node.is("rotation_type", "euler_xyz")) {
    return node.apply(
        [invert](const Vec3& v, const Vec3& angles) {
          const Transform rotation = euler_rotation(angles);
          return invert ? rotation.transposed(v) : rotation.direction(v);
        },
        vector, node.vector("rotation"));
  }
  const glm::vec3 named(node.is("rotation_type", "x_axis"), node.is("rotation_type", "y_axis"),
                        node.is("rotation_type", "z_axis"));
  return node.apply([invert](const Vec3& v, const Vec3& axis,
                             Float angle) { return rotated(v, normalize(axis), invert ? -angle : angle); },
                    vector, node.is("rotation_type", "axis_angle") ? node.vector("axis") : node.constant(named),
                    node.number("angle"));
}

void compile(Node& node) {
  const VectorSocket center = node.vector("center");
  const VectorSocket arm = calculate(node, "subtract", node.vector("vector"), center);
  node.give_vector("vector", calculate(node, "add", turned(node, arm), center));
}

}  // namespace

extern constexpr ShaderNodeType vector_rotate_shader_node{
    {"vector_rotate", "Turns a vector about a point", kParameters}, compile};

}  // namespace kiln::KILN_ISA
