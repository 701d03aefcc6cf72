#pragma once

#include <algorithm>
#include <cmath>

#include "render/integrator/film.h"
#include "render/integrator/pixel_squares.h"

namespace kiln::KILN_ISA {

// Adaptive sampling: whether a block has had enough of a job's `samples`. Every square of 4 x 4 pixels must be smooth,
// since one that only looks so has missed its glints, and its neighbours are the best sign of that. Noise is judged
// against a pixel's brightness, or `darkest` if that is more.
inline bool has_converged(const Film& film, int samples, float darkest) {
  if (film.samples(0) < std::max(32.0, 4 * std::sqrt(samples))) return false;
  // More samples ask for less noise everywhere: 1% at 64 samples, and half that at four times as many.
  const double tolerance = 0.08 / std::sqrt(samples);
  for (int first = 0; first < Film::kPixels; first += kPixelsInSquare) {
    double excess = 0;
    for (int pixel = first; pixel < first + kPixelsInSquare; ++pixel) {
      if (film.samples(pixel) == 0) continue;  // It is beyond the frame's edge.
      const double brightness = std::max({film.brightness(pixel), darkest, 1e-15F});
      excess += film.variance(pixel) / (brightness * brightness) - tolerance * tolerance;
    }
    if (excess > 0) return false;
  }
  return true;
}

}  // namespace kiln::KILN_ISA
