// The part of SurfaceReader that is for strands and spheres. round_meshes.h says what the tables hold for those.

#include "core/wide_sampling.h"
#include "render/geometry/surface_reader.h"
#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {
namespace {

// A normal is packed into one float, as two whole numbers up to this: Cigolle et al. 2014, "A survey of
// efficient representations for independent unit vectors".
constexpr float kNormalLevels = 4094;

// Between the upper half of an octahedron and the corners of its square, for the lower half.
KILN_INLINE Vec2 fold_octahedron(const Vec2& at, Mask lower) {
  return {select(lower, copy_sign(1.0F - abs(at.y), at.x), at.x),
          select(lower, copy_sign(1.0F - abs(at.x), at.y), at.y)};
}

KILN_INLINE Float pack_normal(const Vec3& normal) {
  const Vec3 unit = normal / max(3.0F * average(abs(normal)), std::numeric_limits<float>::min());
  const Vec2 flat = fold_octahedron({unit.x, unit.y}, unit.z < 0.0F);
  const auto level = [](Float x) { return round(saturate(fma(x, 0.5F, 0.5F)) * kNormalLevels); };
  return fma(level(flat.x), 4096.0F, level(flat.y));
}

KILN_INLINE Vec3 unpack_normal(Float packed) {
  const Float high = floor(packed * (1.0F / 4096));
  const auto coordinate = [](Float level) { return fma(level, 2 / kNormalLevels, -1.0F); };
  const Vec2 flat{coordinate(high), coordinate(fma(high, -4096.0F, packed))};
  const Float z = 1.0F - abs(flat.x) - abs(flat.y);
  const Vec2 unit = fold_octahedron(flat, z < 0.0F);
  return normalize({unit.x, unit.y, z});
}

// Positions and radii are measured from the segment's start, so that thin strands far from the origin stay smooth.
struct CatmullRom {
  Quad before, end, after;

  KILN_INLINE Quad sum(Float first, Float second, Float third) const {
    return {fma(before.xyz, first, fma(end.xyz, second, after.xyz * third)),
            fma(before.w, first, fma(end.w, second, after.w * third))};
  }
  KILN_INLINE Quad at(Float t) const {
    const Float rest = 1.0F - t;
    return sum(-0.5F * t * rest * rest, t * fma(t, fma(t, -1.5F, 2.0F), 0.5F), -0.5F * t * t * rest);
  }
  KILN_INLINE Vec3 slope(Float t) const {
    return sum(fma(t, fma(t, -1.5F, 2.0F), -0.5F), fma(t, fma(t, -4.5F, 4.0F), 0.5F), t * fma(t, 1.5F, -1.0F)).xyz;
  }
};

// Scaled first, since the square of a tiny segment's length does not fit in a float.
KILN_INLINE Vec3 unit_or(const Vec3& vector, const Vec3& otherwise) {
  const Float size = max_component(abs(vector));
  return select(size > 1e-30F, normalize(vector / size), otherwise);
}

KILN_INLINE Transform from_rows(const std::array<Vec3, 3>& rows) {
  const auto& [x, y, z] = rows;
  return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}};
}

}  // namespace

Vec2 weights_on_round(const Geometry& geometry, const Hit& hit, const Vec3& normal, Mask lanes) {
  Mask is_solid = Mask::every(false);
  for_each_distinct(hit.part, lanes, [&](int part, Mask own) {
    const MeshKind kind = geometry.ranges[part].kind;
    if (kind != MeshKind::kTriangles && kind != MeshKind::kRibbons) is_solid |= own;
  });
  return any(is_solid) ? Vec2{hit.weights.x, select(is_solid, pack_normal(normal), hit.weights.y)} : hit.weights;
}

void SurfaceReader::read_axis() {
  Axis& axis = axis_.emplace();
  axis.lanes = has_flag(flags_, Part::kRound);
  Int kind = 0;
  Float steps = 1.0F;
  for_each_distinct(part_, axis.lanes, [&](int part, Mask own) {
    kind = select(own, static_cast<int32_t>(geometry_.ranges[part].kind), kind);
    steps = select(own, static_cast<float>(geometry_.ranges[part].ribbon_steps), steps);
  });
  const auto is = [&](MeshKind one) { return kind == static_cast<int32_t>(one); };
  axis.ribbons = is(MeshKind::kRibbons);
  axis.thick = is(MeshKind::kThick);
  axis.spheres = is(MeshKind::kSpheres);

  const Corner start = corners_[0];
  const auto from_start = [&](const Vec3& position, Float radius) {
    return Quad{position - start.position, radius - start.uv.x};
  };
  const Mask curved = axis.ribbons | axis.thick;
  const Lanes<Vertex> after = vertex_at(corners_[1].vertex + select(curved, Int(1), 0));
  const CatmullRom spline{from_start(corners_[2].position, corners_[2].uv.x),
                          from_start(corners_[1].position, corners_[1].uv.x), from_start(after.position, after.u)};
  // Embree cuts a ribbon into straight pieces.
  const Float t = saturate(weights_.x);
  const Float piece = min(floor(t * steps), steps - 1.0F);
  const Quad near = spline.at(select(axis.ribbons, piece / steps, t));
  const Quad far = spline.at(select(axis.ribbons, (piece + 1.0F) / steps, t));
  const Float within = fma(t, steps, -piece);
  axis.from_start = select(curved, mix(near.xyz, far.xyz, within), spline.end.xyz * t);
  axis.radius = abs(start.uv.x + select(curved, mix(near.w, far.w, within), spline.end.w * t));
  const Vec3 chord = unit_or(spline.end.xyz, {0.0F, 1.0F, 0.0F});
  axis.tangent = select(axis.spheres, Vec3(0.0F), select(curved, unit_or(spline.slope(t), chord), chord));
  axis.intercept = mix(start.normal.z, corners_[1].normal.z, t);
  axis.index = select(axis.lanes, to_int(start.uv.y), 0);
  axis.around = weights_.y;

  // What is left is a flat-shaded triangle with no area, along the segment.
  weights_.y = select(axis.lanes, 0.0F, weights_.y);
  for (int i = 0; i < 3; ++i) {
    const Corner from = i == 1 ? corners_[1] : start;
    Corner& to = corners_[i];
    to = {select(axis.lanes, from.position, to.position),
          select(axis.lanes, Vec3(0.0F), to.normal),
          {select(axis.lanes, from.normal.x, to.uv.x), select(axis.lanes, from.normal.y, to.uv.y)},
          select(axis.lanes, from.vertex, to.vertex)};
  }
}

RoundPoint SurfaceReader::round_point() const {
  if (!axis_) return {};
  const Axis& axis = *axis_;
  const Transform to_world = instanced_ ? from_rows(rows_) : Transform();
  const Float scale = length(to_world.direction(Vec3(std::numbers::inv_sqrt3_v<float>)));
  return {.on_strand = axis.lanes & !axis.spheres,
          .on_sphere = axis.spheres,
          .middle = select(axis.lanes, to_z_up(corners_[0].position + to_world.direction(axis.from_start)), Vec3(0.0F)),
          .tangent = select(axis.lanes, to_z_up(normalize(to_world.direction(axis.tangent))), Vec3(0.0F)),
          .radius = select(axis.lanes, axis.radius * scale, 0.0F),
          .intercept = select(axis.lanes, axis.intercept, 0.0F),
          .index = axis.index};
}

void SurfaceReader::read_round(Surface& surface, const Vec3& origin, const Vec3& direction) const {
  const Axis& axis = *axis_;
  const Transform to_world = instanced_ ? from_rows(rows_) : Transform();
  const Transform to_mesh = instanced_ ? to_world.inverse() : Transform();

  // A ribbon has the normals of a round strand. A thick one's do not lean where it tapers, as in Cycles.
  const Frame facing = Frame::around(axis.tangent, unit_or(to_mesh.direction(-direction), direction));
  const Float across = clamp(axis.around, -0.999F, 0.999F);
  Vec3 outward = fma(facing.bitangent, across, facing.tangent * safe_sqrt(1.0F - square(across)));
  Vec3 offset = facing.bitangent * across;
  if (const Mask solid = axis.lanes & !axis.ribbons; any(solid)) {
    const Vec3 given = unpack_normal(axis.around);
    outward = select(solid, select(axis.thick, Frame::around(axis.tangent, given).tangent, given), outward);
    offset = select(solid, outward, offset);
  }
  offset = to_world.direction(offset * axis.radius);
  outward = unit_or(to_mesh.transposed(outward), -direction);

  const Mask lanes = axis.lanes;
  const Vec3 position = corners_[0].position + (to_world.direction(axis.from_start) + offset);
  surface.position = select(lanes, position, surface.position);
  surface.distance = dot(surface.position - origin, direction);
  // Only glass is known to be seen from inside: at the outline of anything else, the normal is not exact enough to say.
  const Mask glass = has_flag(flags_, Part::kGlass);
  const Mask front = axis.ribbons | (dot(outward, direction) < select(glass, Float(0.0F), 0.2F));
  surface.front = (surface.front & !lanes) | (lanes & front);
  const Vec3 normal = select(front, outward, -outward);
  // Materials count on a normal that faces the ray.
  const Vec3 seen = normalize(fma(direction, min(-dot(normal, direction) - 1e-3F, 0.0F), normal));
  surface.face_normal = select(lanes, seen, surface.face_normal);
  surface.normal = select(lanes, seen, surface.normal);
  const Float reach = max_component(blurred_ ? abs(position) + travel_ : abs(position));
  const Float clearance = fma(reach, 0x1p-20F, length(offset) * select(axis.thick, Float(0x1p-6F), 0x1p-10F));
  surface.clearance = select(lanes, clearance, surface.clearance);

  const Vec3 tangent = normalize(to_world.direction(axis.tangent));
  surface.body = {lanes & !glass, tangent, fma(outward, clearance, offset), select(axis.ribbons, Float(1.0F), 2.0F)};
  if (!any(has_flag(flags_, Part::kUsesTangents))) return;
  const Frame frame = Frame::around(seen, tangent);
  surface.tangent = select(lanes, frame.tangent, surface.tangent);
  surface.bitangent = select(lanes, frame.bitangent, surface.bitangent);
}

}  // namespace kiln::KILN_ISA
