#include "render/guiding/observations.h"

#include <algorithm>
#include <glm/geometric.hpp>

#include "core/render_block.h"

namespace kiln {
namespace {

constexpr int kStepsForOrigin = 128;
// A short ray under a surface, against a bounce with its shading and its shadow ray.
constexpr float kWalkStepCost = 0.15F;

bool follows_a_ray(const PathRecords& records, const PathRecords::Step& step) {
  return step.previous != PathRecords::kNone && records.steps[step.previous].bounce + 1 == step.bounce;
}

void observe_attempts(const PathRecords& records, std::span<const GuidingTarget> guiding_targets,
                      Observations& observations) {
  std::vector<bool> arrived(records.steps.size());
  for (const PathRecords::Step& step : records.steps) {
    if (!follows_a_ray(records, step) || step.direct + step.found <= 0) continue;
    const int aim = records.steps[step.previous].guiding_target;
    arrived[step.previous] = aim != PathRecords::kNone &&
                             glm::distance(step.position, guiding_targets[aim].centre) <= guiding_targets[aim].radius;
  }
  for (size_t i = 0; i < records.steps.size(); ++i) {
    const PathRecords::Step& step = records.steps[i];
    if (step.cluster != PathRecords::kNone) {
      observations.attempts.push_back({step.cell, static_cast<int16_t>(step.cluster), step.direct > 0});
    }
    if (step.guiding_target != PathRecords::kNone) {
      observations.attempts.push_back(
          {step.cell, static_cast<int16_t>(GuidingCache::kFirstGuidingTarget + step.guiding_target), arrived[i]});
    }
  }
}

struct PathSums {
  int cell = PathRecords::kNone;  // where its camera ray scattered
  float direct = 0;
  float beyond = 0;
  float later_steps = 0;

  float total() const { return direct + beyond; }
};

// Goes backwards, so that each step learns what lay beyond it.
PathSums follow_path(const PathRecords& records, int path, Observations& observations) {
  PathSums sums;
  for (int at = records.latest[path]; at != PathRecords::kNone; at = records.steps[at].previous) {
    const PathRecords::Step& step = records.steps[at];
    sums.beyond += step.found;
    if (step.bounce == 0 && step.walk == 0) {
      sums.cell = step.cell;
      sums.direct = step.direct;
    } else {
      if (step.throughput > 0 && step.bounce > 0)
        observations.continuations.push_back({step.cell, step.throughput, sums.beyond, sums.later_steps});
      sums.beyond += step.direct;
      sums.later_steps += 1 + kWalkStepCost * step.walk;
    }
  }
  return sums;
}

void observe_pixel(const PathRecords& records, int pixel, Observations& observations) {
  const auto pixels = static_cast<int>(records.brightness.size());
  const float pairs = static_cast<float>(records.samples) / 2;
  Observations::Pixel observed{.cell = PathRecords::kNone, .brightness = records.brightness[pixel]};
  float own_products = 0;
  float means = 0;
  float squared_means = 0;
  for (int sample = 0; sample < records.samples; sample += 2) {
    const PathSums one = follow_path(records, sample * pixels + pixel, observations);
    const PathSums other = follow_path(records, (sample + 1) * pixels + pixel, observations);
    if (one.cell != PathRecords::kNone) observed.cell = one.cell;
    observed.light_variance += (one.direct - other.direct) * (one.direct - other.direct) / (2 * pairs);
    observed.bsdf_variance += (one.beyond - other.beyond) * (one.beyond - other.beyond) / (2 * pairs);
    observed.later_steps += (one.later_steps + other.later_steps) / (2 * pairs);
    const float mean = (one.total() + other.total()) / 2;
    own_products += one.total() * other.total();
    means += mean;
    squared_means += mean * mean;
  }
  // How much more alike a pair's two paths are than those of different pairs.
  observed.camera_variance = own_products / pairs - (means * means - squared_means) / (pairs * (pairs - 1));
  if (observed.cell != PathRecords::kNone) observations.pixels.push_back(observed);
}

void observe_glints(const PathRecords& records, Observations& observations) {
  std::vector<float> squares(records.brightness.size() / kPixelsInSquare);
  for (size_t pixel = 0; pixel < records.brightness.size(); ++pixel) {
    squares[pixel / kPixelsInSquare] += records.brightness[pixel] / kPixelsInSquare;
  }
  for (size_t i = 0; i < records.steps.size(); ++i) {
    const PathRecords::Step& step = records.steps[i];
    if (i % kStepsForOrigin == 0) observations.origins.push_back({step.position, step.normal});
    const float brightness = squares[step.path % records.brightness.size() / kPixelsInSquare];
    if (follows_a_ray(records, step) && step.direct + step.found > brightness) {
      observations.glints.push_back({step.position, step.direct + step.found, brightness});
    }
  }
}

}  // namespace

Observations observe(const PathRecords& records, std::span<const GuidingTarget> guiding_targets) {
  Observations observations{.paths = static_cast<int>(records.latest.size())};
  observe_attempts(records, guiding_targets, observations);
  for (int pixel = 0; pixel < std::ssize(records.brightness); ++pixel) observe_pixel(records, pixel, observations);
  observe_glints(records, observations);
  return observations;
}

}  // namespace kiln
