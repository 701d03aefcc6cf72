#pragma once

#include "core/wide_math.h"

namespace kiln::KILN_ISA {

// Cuts a height into benches and cliffs. It is counted in beds of rock, whose thickness differs by `variation`.
// A sharpness of 0 changes nothing, and 1 gives flat benches and sheer cliffs.
KILN_INLINE Float cut_beds(Float level, Float sharpness, float variation, uint32_t seed) {
  const auto bench = [&](Float index) {
    return fma(to_unit(mix_bits(as<Uint>(index + 0.5F) + seed)) - 0.5F, 0.9F * variation, index);
  };
  const Float nearest = round(level);
  const Float below = select(bench(nearest) <= level, nearest, nearest - 1.0F);
  const Float foot = bench(below);
  const Float top = bench(below + 1.0F);
  // Each step is an apron of debris that steepens into a cliff, which ends at a sharp rim.
  const Float t = saturate((level - foot) / max(top - foot, 0.01F));
  const Float softness = max(1.0F - saturate(sharpness), 1e-3F);
  const Float rise = t * softness / fma(t, softness - 1.0F, 1.0F);
  return mix(foot, top, mix(rise, square(rise), 1.0F - softness));
}

}  // namespace kiln::KILN_ISA
