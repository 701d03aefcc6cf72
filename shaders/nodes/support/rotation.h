#pragma once

#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

// Rodrigues' formula, for a unit axis. An angle of zero changes no bit.
inline Vec3 rotated(const Vec3& vector, const Vec3& axis, Float angle) {
  const Vec3 across = cross(axis, vector);
  return fma(cross(axis, across), 2.0F * square(sin(angle * 0.5F)), fma(across, sin(angle), vector));
}

// About x, then y, then z.
inline Transform euler_rotation(const Vec3& angles) {
  const Vec3 s{sin(angles.x), sin(angles.y), sin(angles.z)};
  const auto cosine = [](Float angle) { return select(angle == 0.0F, 1.0F, cos(angle)); };
  const Vec3 c{cosine(angles.x), cosine(angles.y), cosine(angles.z)};
  const Vec3 level{-s.z, c.z, 0.0F};
  const Vec3 upright{s.y * c.z, s.y * s.z, c.y};
  return {{c.y * c.z, c.y * s.z, -s.y}, level * c.x + upright * s.x, upright * c.x - level * s.x};
}

}  // namespace kiln::KILN_ISA
