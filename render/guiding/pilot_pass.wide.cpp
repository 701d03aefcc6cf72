#include "render/guiding/pilot_pass.h"

#include <algorithm>
#include <cmath>

#include "render/guiding/learning.h"
#include "render/integrator/path_tracer.h"
#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {
namespace {

// Every worker runs the pilot pass for itself, so the cost is capped at about that of building a large scene's tree.
constexpr double kShareOfPaths = 0.03;
constexpr double kMostPaths = 1'000'000;
// Each round samples by what the earlier ones have learnt, and so looks harder at what matters.
constexpr int kRounds = 3;
constexpr int kSamples = 8;
static_assert(kSamples <= kSamplesInWave);
// It bounds the memory that observations take.
constexpr int kMostBounces = 8;
// With fewer, the picture is a preview: it should be quick, and its edges are as noisy as its light.
constexpr int kFewestSamplesToSplit = kSamplesInWave;

// The geometric mean, which neither lamps nor fireflies sway, of the pixels that are not black.
float typical_brightness(const Image& picture) {
  double sum = 0;
  int lit = 0;
  for (int y = 0; y < picture.rect().height; ++y) {
    for (int x = 0; x < picture.rect().width; ++x) {
      const float brightness = (picture.at(0, x, y) + picture.at(1, x, y) + picture.at(2, x, y)) / 3;
      if (brightness <= 0) continue;
      sum += std::log(brightness);
      ++lit;
    }
  }
  return lit > 0 ? static_cast<float>(std::exp(sum / lit)) : 0;
}

// A pilot pass's pixels are far apart, but as small as the frame's, so that they are as noisy. Each round has its own.
FilterOffsets sparse_filter(FilterOffsets filter, double scale, int round) {
  const double shift = (round + 0.5) / kRounds - 0.5;
  for (float& offset : filter) offset = static_cast<float>(offset * scale + shift);
  return filter;
}

}  // namespace

PilotEpoch pilot_epoch(int sample, int job_samples, bool adaptive) {
  if (job_samples < kSamplesInWave) return {job_samples, job_samples};
  // Each block goes at its own pace.
  if (adaptive) return {64, INT32_MAX};
  if (sample < 256) return {64, 256};
  return sample < 2048 ? PilotEpoch{512, 2048} : PilotEpoch{4096, INT32_MAX};
}

int64_t pilot_paths(Size frame, int samples) {
  return static_cast<int64_t>(std::min(kShareOfPaths * static_cast<double>(frame.area()) * samples, kMostPaths));
}

void run_pilot_pass(RenderContext& context, int samples) {
  const auto area = static_cast<double>(context.viewer.frame.area());
  const auto paths = static_cast<double>(pilot_paths(context.viewer.frame, samples));
  const double scale = std::sqrt(paths / (kRounds * kSamples) / area);
  RenderContext pilot = context;
  pilot.viewer.frame = {static_cast<int>(context.viewer.frame.width * scale),
                        static_cast<int>(context.viewer.frame.height * scale)};
  if (context.world->light_tables().clusters.empty() || pilot.viewer.frame.area() < Film::kPixels) return;
  pilot.adaptive = false;
  pilot.exposure = 1;
  pilot.layers = {};
  pilot.camera_ray_shift = 1;
  pilot.shadow_roulette = false;
  pilot.max_bounces = std::min(context.max_bounces, kMostBounces);

  GuidingCache& guiding = pilot.guiding;
  Visibility visibility;
  SplittingStatistics splitting;
  for (int round = 0; round < kRounds; ++round) {
    pilot.seed = ~static_cast<uint32_t>(round);
    pilot.filter = sparse_filter(context.filter, scale, round);
    std::vector<Observations> observations(Tiling{pilot.viewer.frame, {kRenderBlock, kRenderBlock}}.count());
    const auto read_records = [&](int block, const PathRecords& records) {
      observations[block] = observe(records, guiding.guiding_targets);
    };
    guiding.darkest_that_matters =
        typical_brightness(trace_region(pilot, Rect::of(pilot.viewer.frame), kSamples, [] {}, read_records)) / 2;

    for (const Observations& block : observations) {
      for (const Observations::Attempt& attempt : block.attempts) visibility.count(attempt);
      // The first round is noisier than the frame will be.
      if (round > 0) splitting.count(block, guiding.darkest_that_matters);
    }
    visibility.update(guiding);
    if (round == 0) guiding.guiding_targets = find_guiding_targets(observations, guiding.darkest_that_matters);
  }
  if (samples >= kFewestSamplesToSplit) splitting.update(guiding);
  if (context.world->volumes() != nullptr) {
    for (GuidingCache::Cell& cell : guiding.cells) {
      cell.bsdf_copies = std::min<uint16_t>(cell.bsdf_copies, std::bit_floor(unsigned{kCopyForVolumes}));
    }
  }
  context.guiding = std::move(guiding);
}

}  // namespace kiln::KILN_ISA
