#pragma once

// The distributions of microfacets, each with the same interface. In reflection(), `view_cosine` is to the facet's
// normal.

#include "core/ray_kind.h"
#include "shaders/scattering/microfacets.h"

namespace kiln::KILN_ISA {

inline constexpr float kLeastViewCosine = 1e-5F;

// The RayKinds of facets with this alpha.
KILN_INLINE Int glossy_kinds(Float alpha) {
  return select(alpha > Microfacets::kMinAlpha, Int(kGlossyRay), kGlossyRay | kSingularRay);
}

// log(1 - x), even for the smallest x.
inline Float log_complement(Float x) { return hn::Log1p(Float::Tag(), (-x).raw); }

// Gaussian slopes, with height-correlated Smith masking.
class BeckmannFacets {
 public:
  BeckmannFacets() = default;
  KILN_INLINE BeckmannFacets(Float alpha_x, Float alpha_y, const Vec3& view, Mask /*only_reflects*/)
      : alpha_x_(max(alpha_x, Microfacets::kMinAlpha)),
        alpha_y_(max(alpha_y, Microfacets::kMinAlpha)),
        view_cosine_(view.z) {
    view_masking_ = masking(view);
    const Vec2 aslant{view.x * alpha_x_, view.y * alpha_y_};
    const Float scale = 1.0F / sqrt(fma(4.0F, square(view.z), 1.5F * fma(aslant.x, aslant.x, square(aslant.y))));
    mean_slope_ = {aslant.x * scale, aslant.y * scale};
  }

  // The visible slopes are nearly the same Gaussian, moved towards the view. That needs no inverse error function.
  KILN_INLINE Vec3 sample(const Vec2& disc) const {
    const Float inside = clamp(fma(disc.x, disc.x, square(disc.y)), 1e-12F, kBelowOne);
    const Float scale = sqrt(-log_complement(inside) / inside);
    return normalize(
        {fma(disc.x, scale, mean_slope_.x) * alpha_x_, fma(disc.y, scale, mean_slope_.y) * alpha_y_, 1.0F});
  }

  KILN_INLINE Microfacets::Reflection reflection(const Vec3& half, const Vec3& light, Float view_cosine) const {
    const Float upright = max(half.z, 1e-4F);
    const Vec2 slope{half.x / (upright * alpha_x_), half.y / (upright * alpha_y_)};
    const Float scale = 0.25F / (kPi * alpha_x_ * alpha_y_ * square(upright) * upright);
    const auto gaussian = [&](Float x, Float y) { return exp(-fma(x, x, y * y)) * scale; };
    return {gaussian(slope.x, slope.y) / (upright * view_cosine_ * (1.0F + view_masking_ + masking(light))),
            gaussian(slope.x - mean_slope_.x, slope.y - mean_slope_.y) / max(view_cosine, 1e-12F)};
  }

 private:
  // Smith's lambda, by the rational fit of Walter et al. 2007.
  KILN_INLINE Float masking(const Vec3& v) const {
    const Float steep = max(abs(v.z), 1e-12F) / sqrt(square(v.x * alpha_x_) + square(v.y * alpha_y_));
    const Float fit = fma(fma(steep, 0.396F, -1.259F), steep, 1.0F) / (fma(steep, 2.181F, 3.535F) * steep);
    return select(steep < 1.6F, fit, 0.0F);
  }

  Float alpha_x_, alpha_y_;
  Float view_cosine_, view_masking_;
  Vec2 mean_slope_;  // in units of alpha
};

// Ashikhmin and Shirley 2000, "An anisotropic Phong BRDF model". It only reflects.
class PhongFacets {
 public:
  PhongFacets() = default;
  KILN_INLINE PhongFacets(Float alpha_x, Float alpha_y, const Vec3& view, Mask /*only_reflects*/)
      : exponent_x_(exponent_of(alpha_x)), exponent_y_(exponent_of(alpha_y)), view_cosine_(view.z) {}

  KILN_INLINE Vec3 sample(const Vec2& disc) const {
    const Vec3 around = normalize({disc.x * sqrt(exponent_y_ + 1.0F), disc.y * sqrt(exponent_x_ + 1.0F), 0.0F});
    const Float inside = min(fma(disc.x, disc.x, square(disc.y)), kBelowOne);
    const Float log_cosine = log_complement(inside) / (weighted_exponent(around) + 1.0F);
    const Float sine = safe_sqrt(-Float(hn::Expm1(Float::Tag(), (2.0F * log_cosine).raw)));
    return {around.x * sine, around.y * sine, exp(log_cosine)};
  }

  KILN_INLINE Microfacets::Reflection reflection(const Vec3& half, const Vec3& light, Float view_cosine) const {
    // From the sine, since the cosine of a polished surface's facets rounds to 1.
    const Float sine_squared = clamp(fma(half.x, half.x, square(half.y)), 1e-20F, kBelowOne);
    const Float log_cosine = 0.5F * log_complement(sine_squared);
    const Float lobe = exp(log_cosine / sine_squared * weighted_exponent(half));
    const Float density =
        lobe * sqrt((exponent_x_ + 1.0F) * (exponent_y_ + 1.0F)) / (8 * kPi * max(view_cosine, 1e-6F));
    return {density * light.z / max(light.z, view_cosine_), density};
  }

 private:
  KILN_INLINE static Float exponent_of(Float alpha) { return 2.0F / square(max(alpha, Microfacets::kMinAlpha)) - 2.0F; }
  KILN_INLINE Float weighted_exponent(const Vec3& v) const {
    return fma(exponent_x_, square(v.x), exponent_y_ * square(v.y));
  }

  Float exponent_x_, exponent_y_;
  Float view_cosine_;
};

// GGX's density does not need the cosine.
struct GgxFacets : Microfacets {
  using Microfacets::Microfacets;
  KILN_INLINE Reflection reflection(const Vec3& half, const Vec3& light, Float /*view_cosine*/) const {
    return Microfacets::reflection(half, light);
  }
};

}  // namespace kiln::KILN_ISA
