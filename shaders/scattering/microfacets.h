#pragma once

#include "core/wide_sampling.h"

namespace kiln::KILN_ISA {

// Trowbridge-Reitz (GGX) microfacets with height-correlated Smith masking, seen from one direction. All vectors are
// in the surface's frame, and the view is above it.
class Microfacets {
 public:
  // A mirror, as near as makes no difference, that floats can still evaluate.
  static constexpr float kMinAlpha = 2e-4F;

  Microfacets() = default;
  // In the lanes that only reflect, sampling skips most normals that would send light below the surface: Eto and
  // Tokuyoshi 2023, "Bounded VNDF sampling for Smith-GGX reflections".
  KILN_INLINE Microfacets(Float alpha_x, Float alpha_y, const Vec3& view, Mask only_reflects)
      : alpha_x_(max(alpha_x, kMinAlpha)), alpha_y_(max(alpha_y, kMinAlpha)), view_(view) {
    view_length_ = length(stretched(view));
    const Float a2 = square(min(alpha_x_, alpha_y_));
    const Float s2 = square(1.0F + sqrt(fma(view.x, view.x, view.y * view.y)));
    bound_ = select(only_reflects, (1.0F - a2) * s2 / fma(a2, square(view.z), s2), 1.0F) * view.z;
  }

  // A visible normal, by the spherical caps of Dupuy and Benyoub 2023.
  KILN_INLINE Vec3 sample(const Vec2& disc) const {
    const Float inverse_length = 1.0F / view_length_;
    const Vec3 on_cap = cap_direction(disc, fma(bound_, inverse_length, 1.0F));
    return normalize(stretched(fma(stretched(view_), inverse_length, on_cap)));
  }

  struct Reflection {
    Float value;  // D x visibility x cosine
    Float density;
  };

  KILN_INLINE Reflection reflection(const Vec3& half, const Vec3& light) const {
    const Float area = alpha_x_ * alpha_y_;
    const Vec3 scaled(half.x * alpha_y_, half.y * alpha_x_, half.z * area);
    const Float half_distribution = square(area / max(dot(scaled, scaled), 1e-20F)) * area * (0.5F / kPi);
    const Float cosine = abs(light.z);
    return {half_distribution * cosine / fma(cosine, view_length_, view_.z * length(stretched(light))),
            half_distribution / (bound_ + view_length_)};
  }

 private:
  KILN_INLINE Vec3 stretched(const Vec3& v) const { return {v.x * alpha_x_, v.y * alpha_y_, v.z}; }

  Float alpha_x_, alpha_y_;
  Vec3 view_;
  Float view_length_;
  Float bound_;
};

// Negative past the critical angle.
KILN_INLINE Float refracted_cosine_squared(Float cosine, Float relative_ior) {
  return 1.0F - (1.0F - square(cosine)) / square(relative_ior);
}

// Snell's law, for a direction that points away from the surface on the normal's side.
KILN_INLINE Vec3 refract(const Vec3& away, const Vec3& normal, Float relative_ior) {
  const Float cosine = dot(away, normal);
  const Float beyond = safe_sqrt(refracted_cosine_squared(cosine, relative_ior));
  return fma(normal, cosine / relative_ior - beyond, -away / relative_ior);
}

// What turns a facet's Reflection into its refraction: Walter et al. 2007. The cosines are to the facet's normal.
KILN_INLINE Float refraction_jacobian(Float view_cosine, Float light_cosine, Float relative_ior) {
  const Float jacobian = -4.0F * square(relative_ior) * view_cosine * light_cosine /
                         max(square(fma(relative_ior, light_cosine, view_cosine)), 1e-12F);
  return select((view_cosine > 0.0F) & (light_cosine < 0.0F), jacobian, 0.0F);
}

// (1 - cosine)^5: how far Schlick's Fresnel has gone from its value head-on to its value at grazing.
KILN_INLINE Float schlick_weight(Float cosine) {
  const Float complement = saturate(1.0F - cosine);
  return square(square(complement)) * complement;
}

}  // namespace kiln::KILN_ISA
