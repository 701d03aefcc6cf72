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

// The normal of a bump with this slope. Its far side would be hidden, so that is turned until it just shows.
KILN_INLINE Vec3 bumped_normal(const Vec3& normal, const Vec3& slope, const Vec3& view) {
  const Vec3 bumped = normalize(fma(normal, 1.0F + dot(slope, normal), -slope));
  return normalize(fma(view, max(0.03F - dot(bumped, view), 0.0F), bumped));
}

// How much is left of a pattern of this size, where a pixel is `blur` wide.
KILN_INLINE Float resolved(float size, Float blur) { return saturate(size / max(blur, 1e-9F) - 1.0F); }

}  // namespace kiln::KILN_ISA
