#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"
#include "shaders/nodes/support/tangents.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    color_input("color", "[0.5, 0.5, 1]", "The picture, which must not be read as sRGB"),
    number_input("strength", "1", "Scales the tilt"),
    choice_setting("space", R"("tangent")", "tangent object world blender_object blender_world",
                   "What the picture's axes are. The last two reverse y and z"),
    choice_setting("convention", R"("opengl")", "opengl directx", "Whether green is up or down"),
    kUvMapParameter,
});

KILN_INLINE Vec3 decoded(const Color& color, const glm::vec3& signs) { return fma(color, 2.0F, Vec3(-1.0F)) * signs; }
KILN_INLINE Vec3 unless_zero(const Vec3& normal, const Vec3& otherwise) {
  return select(dot(normal, normal) > 0.5F, normal, otherwise);
}

VectorSocket in_tangent_space(const Node& node, const glm::vec3& signs) {
  const UvTangent uv = uv_tangent(node, node.parameters()["uv_map"].text());
  return node.apply_on_surface(
      [signs](const ShadingPoint& point, const Color& color, Float strength, const Vec3& tangent, Float sign,
              const Vec3& plain) {
        const Transform to_world = point.queries->object_to_world();
        const Vec3 normal = normal_from_world(to_world, point.normal) * side_of(point);
        const Vec3 tilt = decoded(color, signs);
        const Vec3 own = Transform{tangent, cross(normal, tangent) * sign, normal}.direction(
            {tilt.x * strength, tilt.y * strength, mix(1.0F, tilt.z, saturate(strength))});
        return select(sign == 0.0F, plain, unless_zero(normal_to_world(to_world, own) * side_of(point), plain));
      },
      node.color("color"), node.number("strength"), uv.direction, uv.sign, node.normal());
}

VectorSocket in_fixed_space(const Node& node, const glm::vec3& signs) {
  return node.apply_on_surface(
      [signs, of_object = node.parameters()["space"].text().ends_with("object")](
          const ShadingPoint& point, const Color& color, Float strength, const Vec3& plain) {
        const Vec3 given = decoded(color, signs);
        const Vec3 normal = of_object ? normal_to_world(point.queries->object_to_world(), given) : normalize(given);
        return unless_zero(normalize(mix(plain, normal * side_of(point), max(strength, 0.0F))), plain);
      },
      node.color("color"), node.number("strength"), node.normal());
}

void compile(Node& node) {
  glm::vec3 signs(1, node.is("convention", "directx") ? -1 : 1, 1);
  if (node.parameters()["space"].text().starts_with("blender")) signs *= glm::vec3(1, -1, -1);
  node.give_vector("normal", node.is("space", "tangent") ? in_tangent_space(node, signs) : in_fixed_space(node, signs));
}

}  // namespace

extern constexpr ShaderNodeType normal_map_shader_node{
    {"normal_map", "The normal that a picture of normals gives", kParameters}, compile};

}  // namespace kiln::KILN_ISA
