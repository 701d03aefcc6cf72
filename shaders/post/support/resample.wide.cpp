#include "shaders/post/support/resample.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "shaders/post/support/pixels.h"

namespace kiln::KILN_ISA {
namespace {

using Weights = std::span<const float>;

template <class Shape>
std::vector<float> normalized_weights(int count, const Shape& shape) {
  std::vector<float> weights(count);
  for (int tap = 0; tap < count; ++tap) weights[tap] = shape(static_cast<float>(2 * tap + 1 - count) / 2);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (float& weight : weights) weight = static_cast<float>(weight / total);
  return weights;
}

// Sums differences from the middle tap, so that rounding in the weights cannot change a constant, such as opaque alpha.
template <class Weight, class Tap>
KILN_INLINE Float weighted_mean(int count, const Weight& weight, const Tap& tap) {
  const Float middle = tap(count / 2);
  Float before = 0.0F;
  Float after = 0.0F;
  for (int near = 0, far = count - 1; near < far; ++near, --far) {
    before = fma(tap(near) - middle, weight(near), before);
    after = fma(tap(far) - middle, weight(far), after);
  }
  const Float mean = middle + (before + after);
  // Rounding can take a mean of values that are not negative just below zero, but no further than this.
  return select(mean >= middle * -1e-4F, max(mean, 0.0F), mean);
}

// Filters `width` cells. The taps of each start at its own place in `source` and are `step` floats apart.
void filter_row(const float* source, ptrdiff_t step, Weights weights, int width, float* out) {
  const auto weight = [&](int tap) { return weights[tap]; };
  for (int x = 0; x < width; x += kLanes) {
    const auto cells = [&](int tap) { return Float::load(source + x + tap * step); };
    weighted_mean(static_cast<int>(weights.size()), weight, cells).store(out + x);
  }
}

// The four coarse cells that a fine one is made from.
struct Spline {
  int first;
  std::array<float, 4> weights;

  Spline(int fine, int factor) : first(floor_divide(2 * fine + 1 - factor, 2 * factor) - 1) {
    const float t = static_cast<float>(2 * fine + 1 - (2 * first + 3) * factor) / static_cast<float>(2 * factor);
    const auto outer = [](float u) { return u * u * u / 6; };
    const auto inner = [](float u) { return 2.0F / 3 - u * u * (1 - u / 2); };
    weights = {outer(1 - t), inner(t), inner(1 - t), outer(t)};
  }
};

// Enlarges along rows alone.
Image widen(const Image& coarse, const Rect& tile, int factor) {
  const Rect from = coarse.rect();
  Image widened({tile.x, from.y, tile.width, from.height}, coarse.channels());
  for (int x = tile.x; x < tile.right(); x += kLanes) {
    std::array<int32_t, kLanes> firsts{};
    std::array<std::array<float, kLanes>, 4> weights{};
    for (int lane = 0; lane < std::min(kLanes, tile.right() - x); ++lane) {
      const Spline spline(x + lane, factor);
      firsts[lane] = spline.first - from.x;
      for (int tap = 0; tap < 4; ++tap) weights[tap][lane] = spline.weights[tap];
    }
    // Every lane's tap lies within one vector's length of the first lane's, so a shuffle can stand in for a gather.
    const auto order = hn::IndicesFromVec(Float::Tag(), max(Int::load(firsts.data()) - firsts[0], 0).raw);
    const auto weight = [&](int tap) { return Float::load(weights[tap].data()); };
    for (int channel = 0; channel < coarse.channels(); ++channel) {
      for (int y = from.y; y < from.bottom(); ++y) {
        const float* row = coarse.cell(channel, from.x + firsts[0], y);
        const auto cells = [&](int tap) { return Float(hn::TableLookupLanes(Float::load(row + tap).raw, order)); };
        weighted_mean(4, weight, cells).store(widened.cell(channel, x, y));
      }
    }
  }
  return widened;
}

}  // namespace

Image shrink(const Image& fine, const Rect& tile, int factor) {
  const Rect from = shrink_reach(factor).region(tile, {});
  const int taps = factor + factor / 2 * 2;
  const std::vector<float> weights =
      normalized_weights(taps, [&](float offset) { return static_cast<float>(factor) - std::abs(offset); });
  const auto weight = [&](int tap) { return weights[tap]; };
  Image coarse(tile, fine.channels());
  std::vector<float> row(from.width + kLanes);
  for (int channel = 0; channel < fine.channels(); ++channel) {
    for (int y = 0; y < tile.height; ++y) {
      filter_row(fine.cell(channel, from.x, from.y + y * factor), fine.stride(), weights, from.width, row.data());
      for (int x = 0; x < tile.width; x += kLanes) {
        const Int first = min(Int::lane_index() + x, tile.width - 1) * factor;
        const auto cells = [&](int tap) { return gather(&row[tap], first); };
        weighted_mean(taps, weight, cells).store(coarse.cell(channel, tile.x + x, tile.y + y));
      }
    }
  }
  return coarse;
}

Image enlarge(const Image& coarse, const Rect& tile, int factor) {
  const Image widened = widen(coarse, tile, factor);
  Image fine(tile, coarse.channels());
  for (int channel = 0; channel < coarse.channels(); ++channel) {
    for (int y = tile.y; y < tile.bottom(); ++y) {
      const Spline spline(y, factor);
      filter_row(widened.cell(channel, tile.x, spline.first), widened.stride(), spline.weights, tile.width,
                 fine.cell(channel, tile.x, y));
    }
  }
  return fine;
}

// Cut off any nearer, a highlight thousands of times brighter than white would blur into a square.
Reach gaussian_reach(float sigma) { return Reach::halo(static_cast<int>(std::ceil(5 * sigma))); }

Image gaussian(const Image& source, const Rect& tile, float sigma) {
  const int halo = gaussian_reach(sigma).halo_x;
  const std::vector<float> weights = normalized_weights(2 * halo + 1, [&](float offset) {
    return offset == 0 ? 1.0F : exp(max(-0.5F * square(offset / sigma), -50.0F)).lanes()[0];
  });
  Image blurred(tile, source.channels());
  const int width = tile.width + 2 * halo;
  std::vector<float> row(width + kLanes);
  for (int channel = 0; channel < source.channels(); ++channel) {
    for (int y = tile.y; y < tile.bottom(); ++y) {
      filter_row(source.cell(channel, tile.x - halo, y - halo), source.stride(), weights, width, row.data());
      filter_row(row.data(), 1, weights, tile.width, blurred.cell(channel, tile.x, y));
    }
  }
  return blurred;
}

GaussianSteps GaussianSteps::for_radius(float radius) {
  // With a deviation of this many coarse cells or more, the three steps are within 2% of a true Gaussian's peak.
  constexpr float kLeastCoarseSigma = 3;
  const float sigma = radius / 3;
  const int factor = static_cast<int>(sigma / kLeastCoarseSigma);
  if (factor < 2) return {1, sigma};
  // Variances add, and those of the tent and the B-spline are 1/6 and 1/3 of a coarse cell.
  const float coarse = sigma / static_cast<float>(factor);
  return {factor, std::sqrt(coarse * coarse - 0.5F)};
}

}  // namespace kiln::KILN_ISA
