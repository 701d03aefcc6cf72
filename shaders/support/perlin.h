#pragma once

// Perlin's gradient noise as Blender has it, and sums of its octaves.

#include "shaders/support/pattern_hash.h"
#include "shaders/support/pattern_inputs.h"

namespace kiln::KILN_ISA {

// The noise at a place times a frequency, from about -1 to 1.
using PerlinNoise = Float (*)(const Coordinates& at, Float frequency);
PerlinNoise perlin_noise(int dimensions);

struct PerlinOctaves {
  PerlinNoise noise;
  Coordinates at;
  Float detail;  // from useful_detail()
  Float roughness, lacunarity;

  // Calls add(noise, amplitude, share) for each octave from `first` on, as long as any lane has a share of it. Where
  // the share is zero, the other two may be anything.
  template <class Add>
  KILN_INLINE void for_each(int first, Add add) const {
    Float frequency = 1.0F;
    Float amplitude = 1.0F;
    for (int octave = 0; octave < kMostOctaves; ++octave) {
      const Float share = octave_share(detail, octave);
      if (!any(share > 0.0F)) return;
      if (octave >= first) add(noise(at, frequency), amplitude, share);
      frequency *= lacunarity;
      amplitude *= roughness;
    }
  }

  // Fractional Brownian motion: their sum, and that brought to between 0 and 1.
  Float sum() const;
  Float normalized_sum() const;
};

}  // namespace kiln::KILN_ISA
