#pragma once

#include "core/wide_math.h"

namespace kiln::KILN_ISA {

// Fresnel's equations for unpolarised light. `relative_ior` is the index beyond the face over that before it. Past the
// critical angle the result is 1.
KILN_INLINE Float dielectric_reflectance(Float cosine, Float relative_ior) {
  const Float before = abs(cosine);
  const Float beyond_squared = square(relative_ior) - (1.0F - square(before));
  const Float beyond = safe_sqrt(beyond_squared);
  const Float scaled = square(relative_ior) * before;
  // Both polarisations, over a common denominator.
  const Float across = (before - beyond) * (scaled + beyond);
  const Float along = (scaled - beyond) * (before + beyond);
  const Float whole = (before + beyond) * (scaled + beyond);
  return select(beyond_squared > 0.0F, 0.5F * fma(across, across, along * along) / square(whole), 1.0F);
}

KILN_INLINE Float head_on_reflectance(Float ior) { return square((ior - 1.0F) / (ior + 1.0F)); }

}  // namespace kiln::KILN_ISA
