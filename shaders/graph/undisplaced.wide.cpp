#include "shaders/graph/undisplaced.h"

#include "core/attribute.h"

namespace kiln::KILN_ISA {
namespace {

// The same surface, with its triangle somewhere else.
class MovedQueries final : public PointQueries {
 public:
  MovedQueries(const PointQueries& original, const std::array<Vec3, 3>& corners)
      : original_(original), corners_(corners) {}

  AttributeSample attribute(int32_t id, const Vec2& weights) const override { return original_.attribute(id, weights); }
  AttributeSample object_attribute(int32_t id) const override { return original_.object_attribute(id); }
  Transform object_to_world() const override { return original_.object_to_world(); }
  std::array<Vec3, 3> corners() const override { return corners_; }
  Transform camera_to_world() const override { return original_.camera_to_world(); }
  Vec2 to_window(const Vec3& position) const override { return original_.to_window(position); }

 private:
  const PointQueries& original_;
  std::array<Vec3, 3> corners_;
};

KILN_INLINE Vec3 across(const std::array<Vec3, 3>& corners) {
  return cross(normalize(corners[1] - corners[0]), normalize(corners[2] - corners[0]));
}

Vec3 run_undisplaced(const Program& program, const ShadingPoint& point, bool restores_faces) {
  const Transform to_world = point.queries->object_to_world();
  std::array<Vec3, 3> corners = point.queries->corners();
  const Float side = copy_sign(1.0F, dot(across(corners), point.face_normal));
  Mask found = Mask::every(false);
  for (int nth = 0; nth < 3; ++nth) {
    const Vec2 weights{nth == 1 ? 1.0F : 0.0F, nth == 2 ? 1.0F : 0.0F};
    const AttributeSample corner = point.queries->attribute(attribute_id(kUndisplacedAttribute), weights);
    corners[nth] = select(corner.found, to_world.point(corner.value), corners[nth]);
    found = corner.found;
  }
  const MovedQueries queries(*point.queries, corners);
  ShadingPoint moved = point;
  const Vec3 position =
      fma(corners[1] - corners[0], point.weights.x, fma(corners[2] - corners[0], point.weights.y, corners[0]));
  moved.position = select(found, position, point.position);
  moved.face_normal = select(found, normalize(across(corners)) * side, point.face_normal);
  const Mask is_flat = max_component(abs(point.normal - point.face_normal)) == 0.0F;
  if (restores_faces) moved.normal = select(is_flat, moved.face_normal, point.normal);
  moved.queries = &queries;
  return program.run(moved)[0];
}

}  // namespace

VectorSocket undisplaced_normal(const Node& root, Program normal, bool restores_faces) {
  return root.apply_to_ray([program = std::move(normal), restores_faces](const ShadingPoint& point) {
    return run_undisplaced(program, point, restores_faces);
  });
}

}  // namespace kiln::KILN_ISA
