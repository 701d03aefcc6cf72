#pragma once

// Quick noise for Kiln's own procedural materials. It fills space, so nothing stretches on a cliff, and it knows its
// slope, so a bump costs no further samples.

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

struct SlopedNoise {
  Float value = 0.0F;  // mostly within 0.5 of zero
  Vec3 slope{0.0F};
};

// Perlin's gradient noise on a lattice of unit cubes. Each `turn` tilts the lattice another way, so that octaves hide
// its axes.
SlopedNoise sloped_noise(const Vec3& at, int turn);

// Worley's cells, about one unit wide.
struct NoiseCell {
  Vec3 from_site;
  Float to_edge;
  Vec3 random;  // from -1 to 1
};

NoiseCell noise_cell(const Vec3& at);

// How much is left of a pattern of this size, where a pixel is `blur` wide.
KILN_INLINE Float resolved(float size, Float blur) { return saturate(size / max(blur, 1e-9F) - 1.0F); }

}  // namespace kiln::KILN_ISA
