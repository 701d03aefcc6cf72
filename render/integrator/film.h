#pragma once

#include <glm/vec4.hpp>
#include <optional>

#include "core/render_block.h"
#include "core/wide_records.h"

namespace kiln::KILN_ISA {

// Whether a sample is worth adding, as a negative light's is. One that is not a number counts, so that the film notices
// it.
KILN_INLINE Mask is_lit(const Color& sample) { return sample.x + sample.y + sample.z != 0.0F; }

// Sums one wave of samples for a block of pixels.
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

  const glm::vec4& sum(int pixel) const { return wave_[pixel]; }
  void clear() { wave_.fill({}); }

 private:
  std::array<glm::vec4, kPixels> wave_{};
  std::optional<int> faulty_pixel_;
};

}  // namespace kiln::KILN_ISA
