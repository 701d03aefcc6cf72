#pragma once

// Corrections for shading normals that lean away from the face, through smoothing, bumps or normal maps.

#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

// Any but the first also keeps reflections above the face. They differ in how they soften the edge of a bumpy surface's
// own shadow: Chiang et al. 2019, "Taming the shadow terminator"; and Conty Estevez et al. 2019, "A microfacet-based
// shadowing function to solve the bump terminator problem".
enum class BumpCorrection : uint8_t { kNone, kChiang, kConty };

// Turns a normal towards the face's, just enough that a mirror would reflect the view above the face.
KILN_INLINE Vec3 valid_specular_normal(const ShadingPoint& point, const Vec3& normal, BumpCorrection correction) {
  const Vec3& face = point.face_normal;
  const Float up = dot(point.view, face);
  const Float least = min(0.9F * up, 0.01F);
  const Float lean = dot(normal, face);
  const Mask too_low = point.lanes & (fma(2.0F * dot(normal, point.view), lean, -up) < least);
  if (correction == BumpCorrection::kNone || !any(too_low)) return normal;

  // At a tilt t, the reflection's height is up cos(2t) + along sin(2t).
  const Vec3 side = normalize(fma(face, -lean, normal));
  const Float along = dot(point.view, side);
  const Float in_plane = max(fma(along, along, up * up), 1e-20F);
  const Float half_cosine = 0.5F * (least * up - along * safe_sqrt(in_plane - square(least))) / in_plane;
  return select(too_low, fma(side, safe_sqrt(0.5F - half_cosine), face * safe_sqrt(0.5F + half_cosine)), normal);
}

// Part of a diffuse closure's shape.
struct BumpShadowing {
  Vec3 smooth_normal;
  Float correction;  // a BumpCorrection

  KILN_INLINE Mask applies_to(const Vec3& normal) const { return dot(normal, smooth_normal) < 0.999999F; }

  // The share of the light that gets past the bumps.
  Float share(const Vec3& normal, const Vec3& light) const {
    const Float lean = dot(smooth_normal, normal);
    const Float cosine = dot(smooth_normal, light);
    const Float ratio = cosine / (lean * dot(normal, light));
    const Float lit = min(ratio, 1.0F);
    const Float chiang = lit * fma(lit, 1.0F - lit, 1.0F);
    const auto tangent_squared = [](Float x) { return max(1.0F / max(square(x), 1e-12F) - 1.0F, 0.0F); };
    const Float conty =
        2.0F / (1.0F + sqrt(fma(min(0.125F * tangent_squared(lean), 1.0F), tangent_squared(cosine), 1.0F)));
    const auto is = [&](BumpCorrection which) { return correction == static_cast<float>(which); };
    return select(ratio > 0.0F,
                  select(is(BumpCorrection::kConty), conty, select(is(BumpCorrection::kChiang), chiang, 1.0F)), 0.0F);
  }
};

}  // namespace kiln::KILN_ISA
