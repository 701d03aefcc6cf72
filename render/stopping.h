#pragma once

#include <array>

#include "render/film.h"
#include "render/pixel_squares.h"

namespace kiln::KILN_ISA {

// Adaptive sampling: decides which pixels of a block have had enough samples. They stop in squares of 4 x 4, so that
// one pixel's lucky run cannot stop it.
class Stopping {
 public:
  // `samples` is the most that a pixel gets. Noise is judged against a pixel's brightness, or `darkest` if it is less.
  Stopping(int samples, float darkest);

  bool has_stopped(int pixel) const { return stopped_[pixel / kPixelsInSquare]; }
  // Call it after each wave has been settled.
  void judge(const Film& film);

 private:
  int fewest_samples_;
  float tolerance_;
  float darkest_;
  std::array<bool, Film::kPixels / kPixelsInSquare> stopped_{};
};

}  // namespace kiln::KILN_ISA
