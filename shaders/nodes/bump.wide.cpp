#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("height", "0", "The pattern"),
    number_input("distance", "1", "How many metres a height of 1 stands for"),
    number_input("strength", "1", "Fades from the plain normal to the tilted one"),
    kNormalInput,
    switch_setting("invert", "false", "Makes dents of the bumps"),
    {.name = "filter_width",
     .fallback = "0.1",
     .range = {.min = 0},
     .unit = "pixels",
     .help = "The distance over which the slope is measured"},
    switch_setting("object_space", "false", "Measures that distance in the object's units"),
});

// Two equal steps along the triangle, at right angles.
std::tuple<Vec3, Vec3> steps_along(const ShadingPoint& point, float pixels) {
  const auto [first, second] = surface_axes(point.face_normal);
  // A shorter step would be lost in the position's rounding.
  const Float size = max(point.footprint * pixels, fma(max_component(abs(point.position)), 1e-6F, 1e-7F));
  return {first * size, second * size};
}

// Mikkelsen 2010, "Bump mapping unparametrized surfaces on the GPU".
KILN_INLINE Vec3 tilted(const Vec3& normal, const Vec3& first, const Vec3& second, const Vec2& rises, Float strength) {
  const Vec3 across_second = cross(second, normal);
  const Float area = dot(first, across_second);
  const Vec3 slope = fma(across_second, rises.x, cross(normal, first) * rises.y) * safe_divide(1.0F, area);
  return normalize(mix(normal, normalize(normal - slope), max(strength, 0.0F)));
}

void compile(Node& node) {
  const VectorSocket normal = node.vector("normal", node.normal());
  const NumberSocket strength = node.number("strength");
  const NumberSocket distance = node.number("distance");
  const bool is_off = node.value_of(strength) == 0.0F || node.value_of(distance) == 0.0F;
  const NumberSocket height = is_off ? NumberSocket() : node.number("height");
  if (node.value_of(height)) {
    node.give_vector("normal", normal);
    return;
  }
  const auto [first, second] =
      node.apply_on_surface([pixels = node.parameters()["filter_width"].number()](const ShadingPoint& point) {
        return steps_along(point, pixels);
      });
  const NumberSocket first_height = node.shifted(first).number("height");
  const VectorSocket heights{first_height, node.shifted(second).number("height"), height};
  const auto formula = [sign = node.parameters()["invert"].boolean() ? -1.0F : 1.0F,
                        object_space = node.parameters()["object_space"].boolean()](
                           const ShadingPoint& point, const Vec3& plain, const Vec3& u, const Vec3& v,
                           const Vec3& samples, Float metres, Float share) {
    const Vec2 rises{(samples.x - samples.z) * metres * sign, (samples.y - samples.z) * metres * sign};
    if (!object_space) return tilted(plain, u, v, rises, share);
    const Transform to_world = point.queries->object_to_world();
    const Transform back = to_world.inverse();
    return normal_to_world(
        to_world, tilted(normal_from_world(to_world, plain), back.direction(u), back.direction(v), rises, share));
  };
  node.give_vector("normal", node.apply_on_surface(formula, normal, first, second, heights, distance, strength));
}

}  // namespace

extern constexpr ShaderNodeType bump_shader_node{
    {"bump", "The normal that the surface would have if it were raised by a height", kParameters}, compile};

}  // namespace kiln::KILN_ISA
