#pragma once

// Between the world's space and those of the object and the camera.

#include "shaders/graph/shading_point.h"
#include "shaders/nodes/support/safe_math.h"

namespace kiln::KILN_ISA {

// Both give unit normals. The first is the inverse transpose, by cofactors.
inline Vec3 normal_to_world(const Transform& to_world, const Vec3& normal) {
  const Transform cofactors{cross(to_world.y, to_world.z), cross(to_world.z, to_world.x),
                            cross(to_world.x, to_world.y)};
  return normalize(cofactors.direction(normal) * safe_divide(1.0F, dot(to_world.x, cofactors.x)));
}
inline Vec3 normal_from_world(const Transform& to_world, const Vec3& normal) {
  return normalize(to_world.transposed(normal));
}

// In the camera's space as nodes see it, z points forwards.
inline Transform view_to_world(const ShadingPoint& point) {
  Transform camera = point.queries->camera_to_world();
  camera.z = -camera.z;
  return camera;
}

// Two unit vectors at right angles to a normal. They point the way that Cycles' do, which shows at a bump's sharp edge.
inline std::array<Vec3, 2> surface_axes(const Vec3& normal) {
  const Mask diagonal = (normal.x == normal.y) & (normal.x == normal.z);
  const Vec3 first = normalize(cross({select(diagonal, Float(-1.0F), 1.0F), 1.0F, 1.0F}, normal));
  return {first, cross(normal, first)};
}

// -1 on a back face, whose normals are reversed.
KILN_INLINE Float side_of(const ShadingPoint& point) { return select(point.backfacing, Float(-1.0F), 1.0F); }

}  // namespace kiln::KILN_ISA
