#pragma once

// Where things are at each lane's time.

#include "core/wide_records.h"
#include "render/geometry/geometry.h"

namespace kiln::KILN_ISA {

KILN_RECORD(PartMotion, first_rows, row_segments, vertex_stride, vertex_segments);
KILN_RECORD(TransformRows, row_x, row_y, row_z);

// The two steps around a time. A lane that has no segments gets its only step, exactly.
struct TimeSegment {
  KILN_INLINE TimeSegment(Float time, Int segments)
      : before(clamp(to_int(time * to_float(segments)), 0, max(segments - 1, 0))),
        after(min(before + 1, segments)),
        share(select(segments > 0, time * to_float(segments) - to_float(before), 0.0F)) {}

  // It rounds as Embree does.
  KILN_INLINE Float blend(Float from, Float to) const { return fma(1.0F - share, from, share * to); }
  KILN_INLINE Vec3 blend(const Vec3& from, const Vec3& to) const {
    return {blend(from.x, to.x), blend(from.y, to.y), blend(from.z, to.z)};
  }
  KILN_INLINE Quad blend(const Quad& from, const Quad& to) const {
    return {blend(from.xyz, to.xyz), blend(from.w, to.w)};
  }

  Int before, after;
  Float share;
};

// Replaces the rows in the lanes that `move`, whose parts must have Part::kMoves. Returns how far the origin goes
// between the two steps.
KILN_INLINE Vec3 move_rows(const Geometry& geometry, Int part, Float time, Mask move, Lanes<TransformRows>& rows) {
  const Lanes<PartMotion> motion = gather_records(geometry.motions.data(), part);
  const TimeSegment segment(time, motion.row_segments);
  const Lanes<TransformRows> from = gather_records(geometry.motion_rows.data(), motion.first_rows + segment.before);
  const Lanes<TransformRows> to = gather_records(geometry.motion_rows.data(), motion.first_rows + segment.after);
  const auto row = [&](const Quad& first, const Quad& second, const Quad& still) {
    const Quad blended = segment.blend(first, second);
    return Quad{select(move, blended.xyz, still.xyz), select(move, blended.w, still.w)};
  };
  rows = {row(from.row_x, to.row_x, rows.row_x), row(from.row_y, to.row_y, rows.row_y),
          row(from.row_z, to.row_z, rows.row_z)};
  return abs(Vec3(to.row_x.w - from.row_x.w, to.row_y.w - from.row_y.w, to.row_z.w - from.row_z.w));
}

}  // namespace kiln::KILN_ISA
