#include <algorithm>
#include <cmath>

#include "render/guiding/learning.h"

namespace kiln {
namespace {

// Splitting may multiply a frame's work by about this much, so that its sample count still says how long it takes.
constexpr double kBudget = 2;
// Costs, in bounced rays. A step is a shading, a light sample and the next ray.
constexpr double kCameraCost = 1;
constexpr double kLightCost = 0.8;
constexpr double kStepCost = 2.3;
// Light samples and camera rays are better stratified than whole paths, so less of their variance shows.
constexpr double kLightShare = 0.5;
constexpr double kCameraShare = 0.3;
// Splitting cannot lessen the noise of edges and textures, so there is no use in going far below it. It is taken to be
// at least this, relative to a pixel's brightness.
constexpr double kLeastCameraVariance = 0.003;
// The whole frame counts for this many pixels, and this many sequels, in each cell.
constexpr double kPriorPixels = 2;
constexpr double kPriorContinuations = 30;

double squared(double x) { return x * x; }

// What one kind of sample costs in a cell, and how much it would gain from more. Efficiency is greatest when every
// kind in every cell is taken in proportion to its urge.
struct Demand {
  double samples;
  double cost;
  double urge;

  Demand(SplittingStatistics::Moments own, const SplittingStatistics::Moments& frame, double prior, double ray_cost)
      : samples(own.samples) {
    own.add(frame, prior / frame.samples);
    cost = ray_cost + kStepCost * own.steps / own.samples;
    urge = std::sqrt(own.noise / own.weight / cost);
  }

  uint16_t copies(double scale) const {
    return static_cast<uint16_t>(std::clamp<double>(std::round(urge * scale), 1, GuidingCache::kMostCopies));
  }
};

double affordable_scale(std::span<const Demand> demands, const SplittingStatistics::Moments& camera) {
  const auto work = [&](double scale) {
    double sum = camera.samples * kCameraCost;
    for (const Demand& demand : demands) sum += demand.samples * demand.cost * demand.copies(scale);
    return sum;
  };
  const double budget = kBudget * work(0);
  double low = 0;
  double high = std::sqrt(kCameraCost / std::max(camera.noise / camera.weight, kLeastCameraVariance));
  for (int halving = 0; halving < 12; ++halving) {
    const double middle = (low + high) / 2;
    (work(middle) <= budget ? low : high) = middle;
  }
  return low;
}

}  // namespace

void SplittingStatistics::Moments::add(const Moments& other, double share) {
  if (!std::isfinite(other.noise + other.weight)) return;
  samples += other.samples * share;
  noise += other.noise * share;
  weight += other.weight * share;
  steps += other.steps * share;
}

void SplittingStatistics::count(const Observations& observations, float darkest_that_matters) {
  for (const Observations::Pixel& pixel : observations.pixels) {
    const double level = squared(pixel.brightness) + squared(darkest_that_matters);
    camera_.add({1, kCameraShare * pixel.camera_variance / level, 1, 0}, 1);
    cells_[pixel.cell].light.add({1, kLightShare * pixel.light_variance / level, 1, 0}, 1);
    cells_[pixel.cell].bsdf.add({1, pixel.bsdf_variance / level, 1, pixel.later_steps}, 1);
  }
  for (const Observations::Continuation& continuation : observations.continuations) {
    const double noise = squared(continuation.light) / squared(darkest_that_matters);
    cells_[continuation.cell].continuation.add({1, noise, squared(continuation.throughput), continuation.steps}, 1);
  }
}

void SplittingStatistics::update(GuidingCache& guiding) const {
  Sums frame;
  for (const Sums& cell : cells_) {
    frame.light.add(cell.light, 1);
    frame.bsdf.add(cell.bsdf, 1);
    frame.continuation.add(cell.continuation, 1);
  }
  if (camera_.samples == 0 || frame.light.samples == 0 || frame.bsdf.samples == 0) return;

  const auto light = [&](const Sums& cell) { return Demand(cell.light, frame.light, kPriorPixels, kLightCost); };
  const auto bsdf = [&](const Sums& cell) { return Demand(cell.bsdf, frame.bsdf, kPriorPixels, 1); };
  std::vector<Demand> seen;
  for (const Sums& cell : cells_) {
    if (cell.bsdf.samples > 0) seen.insert(seen.end(), {light(cell), bsdf(cell)});
  }
  const double scale = affordable_scale(seen, camera_);
  for (int index = 0; index < GuidingCache::kCells; ++index) {
    const Sums& sums = cells_[index];
    GuidingCache::Cell& cell = guiding.cells[index];
    cell.light_copies = light(sums).copies(scale);
    cell.bsdf_copies = bsdf(sums).copies(scale);
    if (frame.continuation.samples == 0) continue;
    cell.survival =
        static_cast<float>(scale * Demand(sums.continuation, frame.continuation, kPriorContinuations, 1).urge);
  }
}

}  // namespace kiln
