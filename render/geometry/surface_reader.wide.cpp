#include "render/geometry/surface_reader.h"

#include "core/wide_sampling.h"
#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {
namespace {

KILN_INLINE Vec3 times(const std::array<Vec3, 3>& rows, const Vec3& v) {
  return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
}

// Scaled first, since the square of a tiny or huge triangle's area does not fit in a float.
KILN_INLINE Vec3 direction_of(const Vec3& v) {
  return normalize(v / max(max_component(abs(v)), std::numeric_limits<float>::min()));
}

}  // namespace

SurfaceReader::SurfaceReader(const Geometry& geometry, const Hit& hit)
    : geometry_(geometry), weights_(hit.weights), time_(hit.time), part_(hit.part) {
  const Lanes<Part> part = gather_records(geometry.parts.data(), hit.part);
  material_ = part.material;
  flags_ = part.flags;
  extra_offset_ = part.extra_offset;
  const Lanes<Triangle> triangle = gather_records(geometry.triangles.data(), part.first_triangle + hit.primitive);
  emitter_ = triangle.emitter;

  for (int i = 0; i < 3; ++i) {
    const Int index = triangle.vertices[i];
    const Lanes<Vertex> vertex = gather_records(geometry.vertices.data(), index);
    corners_[i] = {vertex.position, vertex.normal, {vertex.u, vertex.v}, index};
  }
  has_extras_ = any(has_flag(flags_, Part::kHasExtras));
  instanced_ = any(has_flag(flags_, Part::kInstanced));
  blurred_ = any(has_flag(flags_, Part::kBlurred));
  if (blurred_) deform();
  if (any(has_flag(flags_, Part::kRound))) read_axis();
  if (instanced_) move_to_world(hit.part);
}

Lanes<Vertex> SurfaceReader::vertex_at(Int index) const {
  if (geometry_.motions.empty()) return gather_records(geometry_.vertices.data(), index);
  const Lanes<PartMotion> motion = gather_records(geometry_.motions.data(), part_);
  const TimeSegment segment(time_, motion.vertex_segments);
  const Lanes<Vertex> from = gather_records(geometry_.vertices.data(), index + segment.before * motion.vertex_stride);
  const Lanes<Vertex> to = gather_records(geometry_.vertices.data(), index + segment.after * motion.vertex_stride);
  return {segment.blend(from.position, to.position), mix(from.u, to.u, segment.share),
          segment.blend(from.normal, to.normal), from.v};
}

void SurfaceReader::deform() {
  travel_ = Vec3(0.0F);
  if (!any(has_flag(flags_, Part::kDeforms))) return;
  for (Corner& corner : corners_) {
    const Lanes<Vertex> vertex = vertex_at(corner.vertex);
    travel_ = max(travel_, abs(vertex.position - corner.position));
    corner.position = vertex.position;
    corner.normal = vertex.normal;
    corner.uv.x = vertex.u;  // a radius may change
  }
}

Lanes<TransformRows> SurfaceReader::object_rows() const {
  const Lanes<PartObject> object = gather_records(geometry_.objects.data(), part_);
  Lanes<TransformRows> rows{object.row_x, object.row_y, object.row_z};
  if (const Mask moves = has_flag(flags_, Part::kMoves); any(moves)) move_rows(geometry_, part_, time_, moves, rows);
  return rows;
}

void SurfaceReader::move_to_world(Int part) {
  const Lanes<Part> still = gather_records(geometry_.parts.data(), part);
  Lanes<TransformRows> transform{still.row_x, still.row_y, still.row_z};
  if (blurred_) {
    const Mask moves = has_flag(flags_, Part::kMoves) & has_flag(flags_, Part::kInstanced);
    travel_ += move_rows(geometry_, part, time_, moves, transform);
  }
  const Quad& x = transform.row_x;
  const Quad& y = transform.row_y;
  const Quad& z = transform.row_z;
  rows_ = {x.xyz, y.xyz, z.xyz};
  const std::array<Vec3, 3> cofactors{cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz)};
  handedness_ = copy_sign(1.0F, dot(x.xyz, cofactors[0]));
  for (Corner& corner : corners_) {
    corner.position = times(rows_, corner.position) + Vec3(x.w, y.w, z.w);
    corner.normal = direction_of(times(cofactors, corner.normal)) * handedness_;
  }
}

KILN_INLINE Quad SurfaceReader::blend_extra(Quad Lanes<VertexExtra>::* member, const Vec2& at) const {
  const std::array<Float, 3> weights{1.0F - at.x - at.y, at.x, at.y};
  Quad sum{Vec3(0.0F), 0.0F};
  for (int i = 0; i < 3; ++i) {
    const Int extra = select(has_flag(flags_, Part::kHasExtras), corners_[i].vertex + extra_offset_, 0);
    const Quad value = gather_records(geometry_.extras.data(), extra).*member;
    sum = {fma(value.xyz, weights[i], sum.xyz), fma(value.w, weights[i], sum.w)};
  }
  return sum;
}

Quad SurfaceReader::color_at(const Vec2& weights) const {
  return has_extras_ ? blend_extra(&Lanes<VertexExtra>::color, weights) : Quad{Color(1.0F), 1.0F};
}

void SurfaceReader::read(TexturePoint& point) const {
  // From edges, so that a coordinate which the corners share comes out exact.
  const Vec3& first = corners_[0].position;
  point.position = first + fma(corners_[1].position - first, weights_.x, (corners_[2].position - first) * weights_.y);
  point.uv = uv_at(weights_);
  if (has_extras_) {
    const Quad color = blend_extra(&Lanes<VertexExtra>::color, weights_);
    const Quad second_uv = blend_extra(&Lanes<VertexExtra>::second_uv, weights_);
    point.vertex_color = color.xyz;
    point.vertex_alpha = color.w;
    point.second_uv = {second_uv.xyz.x, second_uv.xyz.y};
  } else {
    point.vertex_color = Color(1.0F);
    point.vertex_alpha = 1.0F;
    point.second_uv = {0.0F, 0.0F};
  }
}

void SurfaceReader::read(Surface& surface, const Vec3& origin, const Vec3& direction) const {
  read(static_cast<TexturePoint&>(surface));
  const Vec3 first_edge = corners_[1].position - corners_[0].position;
  const Vec3 second_edge = corners_[2].position - corners_[0].position;
  const Vec3 face = direction_of(cross(first_edge, second_edge)) * handedness_;
  const Vec3 smooth = blend([](const Corner& corner) { return corner.normal; });
  const Vec3 normal = select(dot(smooth, smooth) > 1e-8F, normalize(smooth), face);

  surface.view = -direction;
  surface.distance = dot(surface.position - origin, direction);
  surface.front = dot(face, direction) < 0.0F;
  surface.face_normal = select(surface.front, face, -face);
  // Vertex normals that disagree with the winding follow the face.
  surface.normal = select(dot(normal, surface.face_normal) < 0.0F, -normal, normal);

  // Rounding grows with the coordinates along the normal and, more slowly, with the triangle's size. A floor at
  // height zero is exact, so a small model can stand on a vast one.
  const Vec3 extent = abs(first_edge) + abs(second_edge);
  surface.clearance =
      fma(dot(abs(face), abs(corners_[0].position) + extent), 0x1p-20F, max_component(extent) * 0x1p-24F);
  if (blurred_) surface.clearance = fma(dot(abs(face), travel_), 0x1p-21F, surface.clearance);
  if (any(has_flag(flags_, Part::kUsesTangents))) read_tangents(surface);
  surface.body.reset();
  if (axis_) read_round(surface, origin, direction);
}

KILN_INLINE std::array<Vec3, 2> SurfaceReader::weight_gradients(const Vec3& face_normal) const {
  const WorldTriangle edges = triangle();
  const Vec3 across_second = cross(edges.second_edge, face_normal);
  const Float area = dot(edges.first_edge, across_second);
  const Float scale = select(abs(area) > 1e-30F, 1.0F / area, 0.0F);
  return {across_second * scale, cross(face_normal, edges.first_edge) * scale};
}

// Half the divergence of the normal.
Float SurfaceReader::mean_curvature(const Surface& surface) const {
  const auto [second, third] = weight_gradients(surface.face_normal);
  const Vec3& normal = corners_[0].normal;
  const Float divergence = dot(corners_[1].normal - normal, second) + dot(corners_[2].normal - normal, third);
  const Float mean = divergence * select((dot(normal, surface.face_normal) < 0.0F) ^ surface.front, Float(0.5F), -0.5F);
  if (!axis_) return mean;
  return select(axis_->lanes, select(axis_->spheres, Float(1.0F), 0.5F) / max(round_point().radius, 1e-15F), mean);
}

Vec3 SurfaceReader::bulge(const Surface& surface) const {
  return blend([&](const Corner& corner) {
    const Vec3 normal = corner.normal * copy_sign(1.0F, dot(corner.normal, surface.face_normal));
    return normal * max(dot(corner.position - surface.position, normal), 0.0F);
  });
}

void SurfaceReader::read_tangents(Surface& surface) const {
  const auto [second, third] = weight_gradients(surface.face_normal);
  const Vec2& uv = corners_[0].uv;
  surface.u_gradient = second * (corners_[1].uv.x - uv.x) + third * (corners_[2].uv.x - uv.x);
  surface.v_gradient = second * (corners_[1].uv.y - uv.y) + third * (corners_[2].uv.y - uv.y);

  // The tangent runs towards greater u along a line of constant v. The bitangent runs up the picture, to lesser v.
  const Float side = select(surface.front, Float(1.0F), -1.0F);
  const Vec3 level = cross(surface.face_normal * side, surface.v_gradient);
  Float sign = copy_sign(1.0F, dot(level, surface.u_gradient));
  Vec3 tangent = direction_of(level) * sign;
  if (has_extras_) {
    const Quad given = blend_extra(&Lanes<VertexExtra>::tangent, weights_);
    const Mask is_given = dot(given.xyz, given.xyz) > 1e-8F;
    tangent = select(is_given, instanced_ ? direction_of(times(rows_, given.xyz)) : given.xyz, tangent);
    sign = select(is_given, copy_sign(1.0F, given.w) * handedness_, sign);
  }
  const Frame frame = Frame::around(surface.normal * side, tangent);
  surface.tangent = frame.tangent * side;
  surface.bitangent = frame.bitangent * (sign * side);
}

}  // namespace kiln::KILN_ISA
