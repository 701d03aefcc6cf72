#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    choice_setting("vector_type", R"("vector")", "point vector normal", "Only a point moves, and a normal stays unit"),
    choice_setting("convert_from", R"("world")", "world object camera", "The space that it is in"),
    choice_setting("convert_to", R"("object")", "world object camera", "The space of the result"),
    vector_input("vector", "0.5", "The vector"),
});

VectorSocket converted(const Node& node, const VectorSocket& vector, std::string_view parameter, bool to_world) {
  if (node.is(parameter, "world")) return vector;
  return node.apply_on_surface(
      [to_world, of_camera = node.is(parameter, "camera"), is_point = node.is("vector_type", "point"),
       is_normal = node.is("vector_type", "normal")](const ShadingPoint& point, const Vec3& v) {
        const Transform space = of_camera ? view_to_world(point) : point.queries->object_to_world();
        if (is_normal) return to_world ? normal_to_world(space, v) : normal_from_world(space, v);
        if (to_world) return is_point ? space.point(v) : space.direction(v);
        return space.inverse().direction(is_point ? v - space.origin : v);
      },
      vector);
}

void compile(Node& node) {
  VectorSocket vector = node.vector("vector");
  if (node.parameters()["convert_from"] != node.parameters()["convert_to"]) {
    vector =
        converted(node, converted(node, vector, "convert_from", /*to_world=*/true), "convert_to", /*to_world=*/false);
  }
  node.give_vector("vector", vector);
}

}  // namespace

extern constexpr ShaderNodeType vector_transform_shader_node{
    {"vector_transform", "Takes a vector between the spaces of the world, the object and the camera", kParameters},
    compile};

}  // namespace kiln::KILN_ISA
