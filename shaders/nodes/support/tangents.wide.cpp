#include "shaders/nodes/support/tangents.h"

#include "core/attribute.h"
#include "shaders/nodes/support/spaces.h"

namespace kiln::KILN_ISA {
namespace {

// For a mesh that came without tangents.
std::tuple<Vec3, Float> triangle_tangent(const ShadingPoint& point, int32_t uv_map) {
  const PointQueries& queries = *point.queries;
  const Vec3 uv = queries.attribute(uv_map, {0.0F, 0.0F}).value;
  const Vec3 first = queries.attribute(uv_map, {1.0F, 0.0F}).value - uv;
  const Vec3 second = queries.attribute(uv_map, {0.0F, 1.0F}).value - uv;
  const auto [a, b, c] = queries.corners();
  const Transform to_object = queries.object_to_world().inverse();
  const Float area = first.x * second.y - first.y * second.x;
  const Float sign = one_if(area > 0.0F) - one_if(area < 0.0F);
  return {normalize(to_object.direction((b - a) * second.y - (c - a) * first.y)) * sign, sign};
}

}  // namespace

VectorSocket along_surface(const Node& node, const VectorSocket& direction) {
  return node.apply_on_surface(
      [](const ShadingPoint& point, const Vec3& own, const Vec3& normal) {
        return cross(normal, normalize(cross(normal_to_world(point.queries->object_to_world(), own), normal)));
      },
      direction, node.normal());
}

VectorSocket surface_tangent(const Node& node) {
  return node.apply_on_surface(
      [](const ShadingPoint& point, const Vec3& radial) {
        const RoundPoint round = point.queries->round_point();
        return select(round.on_strand, round.tangent, radial);
      },
      radial_tangent(node));
}

VectorSocket radial_tangent(const Node& node, int axis) {
  glm::vec3 pole(0);
  // Cycles' tangents go clockwise about y.
  pole[axis] = axis == 1 ? -1 : 1;
  return along_surface(node, node.apply([pole](const Vec3& generated) { return cross(pole, generated - Vec3(0.5F)); },
                                        node.generated()));
}

UvTangent uv_tangent(const Node& node, const std::string& uv_map) {
  const Node::AttributeSockets given = node.attribute(".tangent:" + uv_map);
  const auto [direction, sign] = node.apply_on_surface(
      [id = attribute_id(uv_map.empty() ? kUvAttribute : uv_map)](const ShadingPoint& point, const Vec3& tangent,
                                                                  Float side, Float found) {
        const Mask missing = found == 0.0F;
        if (!any(point.lanes & missing)) return std::tuple(tangent, side);
        const auto [own, own_side] = triangle_tangent(point, id);
        return std::tuple(select(missing, own, tangent), select(missing, own_side, side));
      },
      given.value, given.alpha, given.found);
  return {direction, sign};
}

}  // namespace kiln::KILN_ISA
