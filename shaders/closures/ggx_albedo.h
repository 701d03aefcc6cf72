#pragma once

// How much light GGX microfacets scatter in a single bounce. Each table is integrated when it is first needed.
// `roughness` is the square root of alpha, and `cosine` is the view's.

#include "core/wide_vector.h"
#include "shaders/scattering/fresnel.h"

namespace kiln::KILN_ISA {

// The default loses nothing.
struct GgxAlbedo {
  Float seen = 1.0F;  // from the view
  Float mean = 1.0F;  // over all views

  // What puts back the light of later bounces, each of which keeps `bounce_color` of it: Turquin 2019, "Practical
  // multiple scattering compensation for microfacet models", with the Fresnel term of Kulla and Conty 2017.
  KILN_INLINE Float gain(Float bounce_color) const {
    const Float kept = min(bounce_color, 1.0F);
    return 1.0F + kept * mean * (1.0F - seen) / (fma(kept, mean - 1.0F, 1.0F) * seen);
  }
  KILN_INLINE Color gain(const Color& color) const { return {gain(color.x), gain(color.y), gain(color.z)}; }
};

// Of facets that are perfect mirrors.
GgxAlbedo mirror_albedo(Float roughness, Float cosine);
// Reflection and refraction together.
GgxAlbedo glass_albedo(Float roughness, Float cosine, Float relative_ior);

// How far a dielectric's reflectance has gone from its value head-on towards 1.
class FresnelRise {
 public:
  FresnelRise() = default;
  KILN_INLINE explicit FresnelRise(Float ior) : ior_(ior), scale_(square(ior + 1.0F) / (4.0F * ior)) {}

  KILN_INLINE Float of(Float reflectance) const { return saturate(fma(reflectance - 1.0F, scale_, 1.0F)); }
  KILN_INLINE Float at(Float cosine) const { return of(dielectric_reflectance(cosine, ior_)); }

 private:
  Float ior_;
  Float scale_;  // 1 / (1 - the reflectance head-on)
};

// Its mean over the visible facets.
Float mean_fresnel_rise(Float roughness, Float cosine, Float ior);
// A smooth dielectric's reflectance of light from all around, as fitted by Kulla and Conty 2017.
KILN_INLINE Float mean_dielectric_reflectance(Float ior) {
  const Float leaving = fma(fma(fma(ior, -0.130607F, -0.965241F), ior, 0.1014F), ior, 0.997118F);
  return select(ior < 1.0F, leaving, (ior - 1.0F) / fma(ior, 1.00071F, 4.08567F));
}

}  // namespace kiln::KILN_ISA
