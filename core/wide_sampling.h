#pragma once

// Directions and points from uniform random numbers.

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

inline constexpr float kBelowOne = 0x1.fffffep-1F;

// Three unit vectors at right angles.
struct Frame {
  Vec3 tangent, bitangent, normal;

  // Duff et al. 2017, "Building an orthonormal basis, revisited".
  KILN_INLINE static Frame around(const Vec3& n) {
    const Float sign = copy_sign(1.0F, n.z);
    const Float a = -1.0F / (sign + n.z);
    const Float b = n.x * n.y * a;
    return {{fma(sign * n.x * n.x, a, 1.0F), sign * b, -sign * n.x}, {b, fma(n.y * n.y, a, sign), -n.y}, n};
  }
  // With the tangent as near to `along` as can be.
  KILN_INLINE static Frame around(const Vec3& n, const Vec3& along) {
    const Vec3 flat = normalize(fma(n, -dot(n, along), along));
    const Mask usable = (dot(flat, flat) > 0.5F) & (abs(dot(flat, n)) < 1e-3F);
    const Vec3 t = select(usable, flat, around(n).tangent);
    return {t, cross(n, t), n};
  }

  KILN_INLINE Vec3 to_local(const Vec3& v) const { return {dot(v, tangent), dot(v, bitangent), dot(v, normal)}; }
  KILN_INLINE Vec3 to_world(const Vec3& v) const { return fma(tangent, v.x, fma(bitangent, v.y, normal * v.z)); }
};

// The point on the unit circle at a fraction of a turn.
KILN_INLINE Vec2 on_circle(Float turns) {
  // Taylor series of half the angle, which lies within a quarter turn of zero; then the double-angle formulas.
  const Float half = (turns - round(turns)) * kPi;
  const Float h2 = half * half;
  Float sine = -1.0F / 39916800;
  for (const float term : {1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6, 1.0F}) sine = fma(sine, h2, term);
  Float cosine = 1.0F / 479001600;
  for (const float term : {-1.0F / 3628800, 1.0F / 40320, -1.0F / 720, 1.0F / 24, -0.5F, 1.0F}) {
    cosine = fma(cosine, h2, term);
  }
  sine *= half;
  return {(cosine - sine) * (cosine + sine), 2.0F * sine * cosine};
}

// Shirley and Chiu's concentric map, which keeps strata compact.
KILN_INLINE Vec2 sample_disc(const Vec2& random) {
  const Float a = fma(random.x, 2.0F, -1.0F);
  const Float b = fma(random.y, 2.0F, -1.0F);
  const Mask wide = abs(a) > abs(b);
  const Float radius = select(wide, a, b);
  const Float eighths = select(wide, b, a) / select(radius == 0.0F, 1.0F, radius) * 0.125F;
  const Vec2 rim = on_circle(select(wide, eighths, 0.25F - eighths));
  return {rim.x * radius, rim.y * radius};
}

// About +Z, with density z / pi.
KILN_INLINE Vec3 cosine_direction(const Vec2& disc) {
  return {disc.x, disc.y, safe_sqrt(1.0F - fma(disc.x, disc.x, disc.y * disc.y))};
}

// Uniform over the cap about +Z whose height, 1 - cos(angle), is given.
KILN_INLINE Vec3 cap_direction(const Vec2& disc, Float height) {
  const Float drop = fma(disc.x, disc.x, disc.y * disc.y) * height;
  const Float scale = safe_sqrt(height * (2.0F - drop));
  return {disc.x * scale, disc.y * scale, 1.0F - drop};
}

// The weights of a triangle's second and third corners. Heitz 2019, "A low-distortion map between triangle and square".
KILN_INLINE Vec2 sample_triangle(const Vec2& random) {
  const Float shift = 0.5F * min(random.x, random.y);
  return {random.x - shift, random.y - shift};
}

// Stretches the part [start, start + width) of a random number back over [0, 1), so that a choice costs no dimension.
KILN_INLINE Float reuse(Float random, Float start, Float width) {
  return clamp((random - start) / max(width, std::numeric_limits<float>::min()), 0.0F, kBelowOne);
}

// A reservoir of one: returns where a newcomer replaces the sample that is kept, which in the end has been drawn in
// proportion to its weight. One random number, `chance`, serves for every offer.
KILN_INLINE Mask offer_to_reservoir(Float weight, Float& total, Float& chance) {
  total += weight;
  const Float share = select(weight > 0.0F, weight / total, 0.0F);
  const Mask takes = chance < share;
  chance = reuse(chance, select(takes, 0.0F, share), select(takes, share, 1.0F - share));
  return takes;
}

}  // namespace kiln::KILN_ISA
