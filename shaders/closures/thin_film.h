#pragma once

// Reflectance from wave optics: metals of complex index, and the colours of thin films. Unlike glTF's iridescence, it
// follows each polarisation, and the eye's own response.

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

struct ThinFilm {
  Float thickness = 0.0F;  // nanometres
  Float ior = 1.0F;

  KILN_INLINE Mask is_there() const { return thickness > 0.1F; }
};

// What lies under a film, which need not be there.
struct Substrate {
  Color ior, extinction;
  // Where it is not negative, the strength of the reflection follows the F82 model through this value, and the index
  // gives just its phase.
  Color f82{-1.0F};

  // A metal with these reflectances head-on and at 82 degrees: Gulbrandsen 2014, "Artist friendly metallic Fresnel".
  static Substrate of_metal(const Color& f0, const Color& f82);
};

Color film_reflectance(const Substrate& substrate, const ThinFilm& film, Float cosine);
// Of a dielectric whose reflectance head-on has been changed to `f0`.
Color film_reflectance(Float ior, const Color& f0, const ThinFilm& film, Float cosine);

// Schlick's curve with a dip at 82 degrees, where the cosine is 1/7: Kutz et al. 2021, "Novel aspects of the Adobe
// Standard Material". The reflectance is Schlick's less depth x f82_dip().
inline constexpr float kF82Cosine = 1.0F / 7;
KILN_INLINE Float f82_dip(Float cosine) {
  const Float complement = saturate(1.0F - cosine);
  return cosine * square(square(complement) * complement);
}
Float f82_schlick(Float f0);
Float f82_depth(Float f0, Float f82);

}  // namespace kiln::KILN_ISA
