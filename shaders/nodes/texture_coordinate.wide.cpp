#include "core/attribute.h"
#include "core/check.h"
#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    node_outputs("generated normal uv object camera window reflection"),
    {.name = "object",
     .type = Type::kVector3,
     .count = Count::kList,
     .help = "The x, y and z axes and the origin of another space, for the object output"},
    switch_setting("from_instancer", "false", "Takes generated and uv from where the instance stands on its parent"),
    switch_setting("in_sky", "false", "Camera and window then take the position as a direction from the camera"),
});

void check(const Value& node, const CheckContext& context, const std::string& place) {
  if (node.has("object") && node["object"].items().size() != 4) {
    refuse(context, place_of(place, "object"), "expected four vectors: three axes and an origin");
  }
}

VectorSocket object_coordinates(const Node& node) {
  const std::vector<Value> columns = node.parameters()["object"].items();
  if (columns.empty()) return node.object_position();
  const auto column = [&](int index) { return node.constant(columns.at(index).vec3()); };
  const auto [x, y, z] = node.apply(
      [](const Vec3& first, const Vec3& second, const Vec3& third) {
        const Transform inverse = Transform{first, second, third}.inverse();
        return std::tuple(inverse.x, inverse.y, inverse.z);
      },
      column(0), column(1), column(2));
  return node.apply([](const Vec3& position, const Vec3& first, const Vec3& second, const Vec3& third,
                       const Vec3& origin) { return Transform{first, second, third}.direction(position - origin); },
                    node.position(), x, y, z, column(3));
}

void compile(Node& node) {
  const bool in_sky = node.parameters()["in_sky"].boolean();
  const bool from_instancer = node.parameters()["from_instancer"].boolean() && !in_sky;
  const auto normal = [](const ShadingPoint& point, const Vec3& world) {
    return normal_from_world(point.queries->object_to_world(), world);
  };
  const auto camera = [in_sky](const ShadingPoint& point, const Vec3& position) {
    const Transform view = view_to_world(point);
    return view.transposed(in_sky ? position : position - view.origin);
  };
  const auto window = [in_sky](const ShadingPoint& point, const Vec3& position) {
    const Vec2 at = point.queries->to_window(in_sky ? position + point.queries->camera_to_world().origin : position);
    return Vec3(at.x, at.y, 0.0F);
  };
  const auto reflection = [](const ShadingPoint& point, const Vec3& world) { return reflect(point.view, world); };
  node.give_vector("generated", from_instancer ? node.object_attribute(".instance_generated").value : node.generated());
  node.give_vector("normal", node.apply_on_surface(normal, node.normal()));
  node.give_vector("uv", (from_instancer ? node.object_attribute(".instance_uv") : node.attribute(kUvAttribute)).value);
  node.give_vector("object", object_coordinates(node));
  node.give_vector("camera", node.apply_to_ray(camera, node.position()));
  node.give_vector("window", node.apply_to_ray(window, node.position()));
  node.give_vector("reflection", node.apply_to_ray(reflection, node.normal()));
}

}  // namespace

extern constexpr ShaderNodeType texture_coordinate_shader_node{
    {"texture_coordinate", "The coordinates that place a pattern", kParameters, check}, compile};

}  // namespace kiln::KILN_ISA
