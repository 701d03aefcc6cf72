#include "render/integrator/adaptive_sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <glm/geometric.hpp>
#include <glm/vec2.hpp>

#include "core/render_block.h"
#include "scene/sample_runs.h"

namespace kiln {
namespace {

constexpr size_t kPixels = size_t{kRenderBlock} * kRenderBlock;

// Its brightness and its coverage.
glm::dvec2 level_of(const RunningMean& mean, size_t pixel) {
  const auto plane = [&](size_t channel) { return double{mean.values[channel * kPixels + pixel]}; };
  return {(plane(0) + plane(1) + plane(2)) / 3, plane(3)};
}

}  // namespace

AdaptiveBlock::AdaptiveBlock(RunningMean& mean)
    : mean_(mean),
      spread_(std::span(mean.values).last(2 * kPixels).first(kPixels)),
      samples_(std::span(mean.values).last(kPixels)) {
  mean_.samples = static_cast<int>(std::ranges::max(samples_));
}

// Every square of 4 x 4 pixels must be smooth, since one that only looks so has missed its glints, and its neighbours
// are the best sign of that.
bool AdaptiveBlock::has_converged(int samples, float darkest, std::span<const int32_t> pixels) const {
  if (mean_.samples < std::max(32.0, 4 * std::sqrt(samples))) return false;
  // More samples ask for less noise everywhere: 1% at 64 samples, and half that at four times as many.
  const double tolerance = 0.08 / std::sqrt(samples);
  const double waves = static_cast<double>(mean_.samples) / kSamplesInWave;
  std::array<double, kPixels / kPixelsInSquare> excess{};
  for (const int32_t pixel : pixels) {
    const double brightness = std::max({level_of(mean_, pixel).x, double{darkest}, 1e-15});
    const double variance = double{spread_[pixel]} * spread_[pixel] / (waves * (waves - 1));
    excess[pixel / kPixelsInSquare] += variance / (brightness * brightness) - tolerance * tolerance;
  }
  return std::ranges::max(excess) <= 0;
}

// Welford's sum of squares. Its root is kept, which a float can hold whatever the light.
void AdaptiveBlock::add(const RunningMean& wave) {
  std::array<float, kPixels> spread{};
  const double share = static_cast<double>(mean_.samples) / (mean_.samples + wave.samples);
  for (size_t pixel = 0; pixel < kPixels; ++pixel) {
    const glm::dvec2 change = level_of(wave, pixel) - level_of(mean_, pixel);
    spread[pixel] =
        static_cast<float>(std::sqrt(double{spread_[pixel]} * spread_[pixel] + share * glm::dot(change, change)));
  }
  mean_.add(wave);
  std::ranges::copy(spread, spread_.begin());
  std::ranges::fill(samples_, static_cast<float>(mean_.samples));
}

}  // namespace kiln
