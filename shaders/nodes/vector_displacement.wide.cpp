#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"
#include "shaders/nodes/support/tangents.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("vector", "0", "The picture"),
    number_input("midlevel", "0", "The value that leaves the surface where it is"),
    number_input("scale", "1", "How far a value of 1 moves it"),
    choice_setting("space", R"("tangent")", "tangent object world", "In tangent space, green is along the normal"),
});

void compile(Node& node) {
  VectorSocket offset =
      node.apply([](const Vec3& vector, Float midlevel, Float scale) { return (vector - Vec3(midlevel)) * scale; },
                 node.color("vector"), node.number("midlevel"), node.number("scale"));
  if (node.is("space", "tangent")) {
    const UvTangent uv = uv_tangent(node, "");
    offset = node.apply_on_surface(
        [](const ShadingPoint& point, const Vec3& by, const Vec3& tangent, Float sign, const Vec3& world_normal) {
          const Vec3 normal = normal_from_world(point.queries->object_to_world(), world_normal);
          return Transform{tangent, normal, normalize(cross(normal, tangent)) * sign}.direction(by);
        },
        offset, uv.direction, uv.sign, node.normal());
  }
  if (!node.is("space", "world")) {
    offset = node.apply_on_surface(
        [](const ShadingPoint& point, const Vec3& by) { return point.queries->object_to_world().direction(by); },
        offset);
  }
  node.give_vector("displacement", offset);
}

}  // namespace

extern constexpr ShaderNodeType vector_displacement_shader_node{
    {"vector_displacement", "The vector that moves a surface as a picture of vectors says", kParameters}, compile};

}  // namespace kiln::KILN_ISA
