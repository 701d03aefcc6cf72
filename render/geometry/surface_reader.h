#pragma once

#include "core/wide_records.h"
#include "render/geometry/motion_lanes.h"
#include "shaders/surface.h"

namespace kiln::KILN_ISA {

KILN_RECORD(Vertex, position, u, normal, v);
KILN_RECORD(VertexExtra, tangent, color, second_uv);
KILN_RECORD(Triangle, vertices, emitter);
KILN_RECORD(Part, first_triangle, material, flags, extra_offset, row_x, row_y, row_z);
KILN_RECORD(PartObject, row_x, row_y, row_z, first_vertex, first_attribute, attributes, object);

// A point on a triangle of a part. Unused lanes hold zeros.
struct Hit {
  Int part;
  Int primitive;      // counted from the part's first triangle
  Vec2 weights;       // of the second and third corners
  Float time = 0.0F;  // the ray's
};

KILN_INLINE Hit select(Mask lanes, const Hit& chosen, const Hit& other) {
  return {select(lanes, chosen.part, other.part),
          select(lanes, chosen.primitive, other.primitive),
          {select(lanes, chosen.weights.x, other.weights.x), select(lanes, chosen.weights.y, other.weights.y)},
          select(lanes, chosen.time, other.time)};
}

KILN_INLINE Mask has_flag(Int flags, uint32_t flag) { return (flags & static_cast<int32_t>(flag)) != 0; }

// A number that the parts of one object share, in a scene with graphs. An instance that is no part of an object is one
// of its own.
KILN_INLINE Int object_of(const Geometry& geometry, Int part) {
  const Int object = gather_records(geometry.objects.data(), part).object;
  return select(object >= 0, object, -1 - part);
}

// On a strand or a sphere, a hit's first weight is how far along its segment it is. The second runs from -1 to 1 across
// a ribbon, and otherwise holds the normal that Embree found, which this puts there.
Vec2 weights_on_round(const Geometry& geometry, const Hit& hit, const Vec3& normal, Mask lanes);

struct RoundPoint;

// Reads hits' triangles from the geometry's tables.
class SurfaceReader {
 public:
  SurfaceReader(const Geometry& geometry, const Hit& hit);

  Int part() const { return part_; }
  Float time() const { return time_; }
  const Vec2& weights() const { return weights_; }
  // A corner's place among the geometry's vertices.
  Int vertex(int corner) const { return corners_[corner].vertex; }
  Int material() const { return material_; }
  Int flags() const { return flags_; }
  Int emitter() const { return emitter_; }

  // Of the geometry's tables, at the hit's time.
  Lanes<Vertex> vertex_at(Int index) const;
  // Its instance's transform at that time, in a scene with graphs.
  Lanes<TransformRows> object_rows() const;

  // In world space. Its front is the side that handedness x first_edge x second_edge points to.
  struct WorldTriangle {
    Vec3 corner, first_edge, second_edge;
    Float handedness;
  };
  KILN_INLINE WorldTriangle triangle() const {
    const Vec3& corner = corners_[0].position;
    return {corner, corners_[1].position - corner, corners_[2].position - corner, handedness_};
  }

  KILN_INLINE Vec2 uv_at(const Vec2& weights) const {
    const Float first = 1.0F - weights.x - weights.y;
    return {corners_[0].uv.x * first + corners_[1].uv.x * weights.x + corners_[2].uv.x * weights.y,
            corners_[0].uv.y * first + corners_[1].uv.y * weights.x + corners_[2].uv.y * weights.y};
  }

  // The vertices' colour and alpha.
  Quad color_at(const Vec2& weights) const;

  void read(TexturePoint& point) const;
  // `direction` is the ray's.
  void read(Surface& surface, const Vec3& origin, const Vec3& direction) const;
  // Of the surface that the vertex normals describe: positive where its front bulges, and zero if it is flat-shaded.
  Float mean_curvature(const Surface& surface) const;
  // From the point to where it would lie above the planes of its corners' normals: Hanika 2021, "Hacking the shadow
  // terminator". It is zero on a flat-shaded or hollow surface.
  Vec3 bulge(const Surface& surface) const;

  bool has_round() const { return axis_.has_value(); }
  // Of the strand or the sphere in its mesh.
  Int round_index() const { return axis_ ? axis_->index : 0; }
  RoundPoint round_point() const;

 private:
  // The middle of a strand or a sphere, beside a hit, in the mesh's space.
  struct Axis {
    Mask lanes, ribbons, thick, spheres;
    Vec3 from_start, tangent;
    Float radius, intercept;
    Float around;  // the hit's second weight
    Int index;
  };
  // These are in round_reader.wide.cpp.
  void read_axis();
  void read_round(Surface& surface, const Vec3& origin, const Vec3& direction) const;

  struct Corner {
    Vec3 position, normal;
    Vec2 uv;
    Int vertex;
  };

  template <class Field>
  KILN_INLINE auto blend(const Field& field) const {
    return field(corners_[0]) * (1.0F - weights_.x - weights_.y) + field(corners_[1]) * weights_.x +
           field(corners_[2]) * weights_.y;
  }
  Quad blend_extra(Quad Lanes<VertexExtra>::* member, const Vec2& at) const;
  void deform();
  void move_to_world(Int part);
  // Of the second and third corners' weights.
  std::array<Vec3, 2> weight_gradients(const Vec3& face_normal) const;
  void read_tangents(Surface& surface) const;

  const Geometry& geometry_;
  Vec2 weights_;
  Float time_;
  Int part_, material_, flags_, emitter_, extra_offset_;
  std::array<Corner, 3> corners_;
  // Set only where a lane is instanced: the rows of the transform, and -1 if it mirrors.
  std::array<Vec3, 3> rows_;
  Float handedness_ = 1.0F;
  // Set only where a lane is blurred: how far it goes between two steps, which adds to its rounding.
  Vec3 travel_;
  bool blurred_;
  bool instanced_;
  bool has_extras_;
  std::optional<Axis> axis_;  // if some lane is round
};

}  // namespace kiln::KILN_ISA
