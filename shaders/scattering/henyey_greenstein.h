#pragma once

// The phase function of Henyey and Greenstein 1941. Its `anisotropy` is the mean cosine of the angle that light turns
// through, and lies strictly between -1 and 1.

#include "core/wide_sampling.h"

namespace kiln::KILN_ISA {

// For each steradian. It is also the density of the sample below.
KILN_INLINE Float henyey_greenstein(Float cosine, Float anisotropy) {
  const Float spread = max(fma(anisotropy, anisotropy - 2.0F * cosine, 1.0F), 1e-12F);
  return (1.0F - square(anisotropy)) / (4 * kPi * spread * sqrt(spread));
}

KILN_INLINE Float sample_henyey_greenstein_cosine(Float anisotropy, Float random) {
  // The usual inverse, rearranged so that nothing cancels as the anisotropy nears zero.
  const Float even = fma(random, 2.0F, -1.0F);
  const Float leaning = (even + anisotropy) / fma(even, anisotropy, 1.0F);
  return fma(0.5F * anisotropy, 1.0F - square(leaning), leaning);
}

// Turns a direction through an angle, towards a side that is a share of the way round.
KILN_INLINE Vec3 deflected(const Vec3& direction, Float cosine, Float turns) {
  const Float sine = safe_sqrt(1.0F - square(cosine));
  const Vec2 around = on_circle(turns);
  return Frame::around(direction).to_world({around.x * sine, around.y * sine, cosine});
}

// Where light that travels in `direction` goes next.
KILN_INLINE Vec3 sample_henyey_greenstein(const Vec3& direction, Float anisotropy, const Vec2& random) {
  return deflected(direction, sample_henyey_greenstein_cosine(anisotropy, random.x), random.y);
}

}  // namespace kiln::KILN_ISA
