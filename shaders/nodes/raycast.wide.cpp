#include "shaders/graph/node.h"
#include "shaders/nodes/support/safe_math.h"
#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    vector_input("position", "", "Where it starts. Otherwise, at the point that is shaded"),
    vector_input("direction", "", "Otherwise, along the normal"),
    number_input("length", "1", "How far it goes"),
    switch_setting("only_local", "false", "Ignores other objects"),
    node_outputs("is_hit self_hit hit_distance hit_position hit_normal"),
});

using Probe = PointQueries::Probe;

// A ray from the point itself must clear its own triangle.
ProbeHit cast(const ShadingPoint& point, const Vec3& origin, const Vec3& direction, Float reach, Probe probe) {
  const Mask lanes = point.lanes & (reach > 0.0F) & (dot(direction, direction) > 0.5F) & is_finite(dot(origin, origin));
  const Mask from_here = max_component(abs(origin - point.position)) == 0.0F;
  const auto part = [&](const Vec3* start, Mask chosen) {
    return any(chosen) ? point.queries->cast(start, direction, reach, chosen, probe) : ProbeHit();
  };
  const ProbeHit own = part(nullptr, lanes & from_here);
  const ProbeHit other = part(&origin, lanes & !from_here);
  return {own.found | other.found, own.own_object | other.own_object, select(from_here, own.distance, other.distance),
          select(from_here, own.normal, other.normal), select(from_here, own.face_normal, other.face_normal)};
}

void compile(Node& node) {
  const auto [found, own, distance, position, normal] = node.apply_to_ray(
      [probe = node.parameters()["only_local"].boolean() ? Probe::kNearestOfOwnObject : Probe::kNearest](
          const ShadingPoint& point, const Vec3& origin, const Vec3& direction, Float reach) {
        // Distances count in lengths of the direction.
        const Float unit = length(direction);
        const ProbeHit hit = cast(point, origin, normalize(direction), reach * unit, probe);
        const Float along = select(hit.found, hit.distance / unit, reach);
        const Vec3 facing = select(dot(hit.face_normal, direction) > 0.0F, -hit.normal, hit.normal);
        return std::tuple(one_if(hit.found), one_if(hit.own_object), along,
                          select(hit.found, fma(direction, along, origin), Vec3(0.0F)),
                          select(hit.found, facing, Vec3(0.0F)));
      },
      node.vector("position", node.position()), node.vector("direction", node.normal()), node.number("length"));
  node.give("is_hit", found);
  node.give("self_hit", own);
  node.give("hit_distance", distance);
  node.give_vector("hit_position", position);
  node.give_vector("hit_normal", normal);
}

}  // namespace

extern constexpr ShaderNodeType raycast_shader_node{{"raycast", "What a ray from a point first meets", kParameters},
                                                    compile};

}  // namespace kiln::KILN_ISA
