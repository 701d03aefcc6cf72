#pragma once

#include <algorithm>
#include <cmath>
#include <glm/vec4.hpp>
#include <optional>

#include "core/render_block.h"
#include "core/wide_records.h"

namespace kiln::KILN_ISA {

// Whether a sample is worth adding, as a negative light's is. One that is not a number counts, so that the film notices
// it.
KILN_INLINE Mask is_lit(const Color& sample) { return sample.x + sample.y + sample.z != 0.0F; }

// Sums the samples of one block of pixels.
class Film {
 public:
  static constexpr int kPixels = kRenderBlock * kRenderBlock;

  // Pixels are numbered in Z order, so that a run of them is compact.
  template <class Integer>
  KILN_INLINE static Integer column(Integer pixel) {
    return (pixel & 1) | (pixel >> 1 & 2) | (pixel >> 2 & 4) | (pixel >> 3 & 8);
  }
  template <class Integer>
  KILN_INLINE static Integer row(Integer pixel) {
    return column(pixel >> 1);
  }

  // A sample that is not finite would spoil its pixel and every effect after it. It is dropped, and its pixel noted.
  KILN_INLINE Mask keep_finite(Int pixel, const Color& sample, Mask lanes) {
    const Mask finite = is_finite(sample.x + sample.y + sample.z);
    if (any(lanes & !finite)) for_each_lane(pixel, lanes & !finite, [&](int faulty) { faulty_pixel_ = faulty; });
    return lanes & finite;
  }
  std::optional<int> faulty_pixel() const { return faulty_pixel_; }

  KILN_INLINE void add(Int pixel, const Color& radiance, Float coverage, Mask lanes) {
    lanes = keep_finite(pixel, radiance, lanes);
    std::array<glm::vec4, kLanes> values;
    store_records(values.data(), {radiance, coverage});
    const auto pixels = pixel.lanes();
    for_each_lane(Int::lane_index(), lanes, [&](int lane) { wave_[pixels[lane]] += values[lane]; });
  }

  // Ends a pixel's wave. Its sum moves into doubles, before floats would lose their smallest terms.
  void settle(int pixel, int samples) {
    const glm::dvec4 sum = std::exchange(wave_[pixel], {});
    Total& total = totals_[pixel];
    total.sum += sum;
    total.squares += energy(sum) / samples;
    total.samples += samples;
    ++total.waves;
  }

  // All of these describe the settled waves.
  int samples(int pixel) const { return totals_[pixel].samples; }
  glm::vec4 mean(int pixel) const { return totals_[pixel].sum / static_cast<double>(std::max(samples(pixel), 1)); }
  float brightness(int pixel) const { return static_cast<float>(grey(mean(pixel))); }
  // Of the brightness and the coverage together, judged by how much the waves differ. It needs two of them.
  double variance(int pixel) const {
    const Total& total = totals_[pixel];
    return (total.squares - energy(total.sum) / total.samples) / (total.waves - 1) / total.samples;
  }

 private:
  struct Total {
    glm::dvec4 sum{0};
    double squares = 0;
    int samples = 0;
    int waves = 0;
  };

  static double grey(const glm::dvec4& color) { return (color.x + color.y + color.z) / 3; }

  static double energy(const glm::dvec4& color) { return grey(color) * grey(color) + color.w * color.w; }

  std::array<glm::vec4, kPixels> wave_{};
  std::array<Total, kPixels> totals_{};
  std::optional<int> faulty_pixel_;
};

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
