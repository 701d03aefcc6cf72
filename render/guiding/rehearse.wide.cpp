#include "render/guiding/rehearse.h"

#include <algorithm>
#include <cmath>

#include "render/guiding/effort.h"
#include "render/guiding/hot_spots.h"
#include "render/guiding/visibility.h"
#include "render/integrator/path_tracer.h"
#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {
namespace {

// Every worker rehearses for itself, so the cost is capped at about that of building a large scene's tree.
constexpr double kShareOfPaths = 0.03;
constexpr double kMostPaths = 1'000'000;
// Each round samples by what the earlier ones have learnt, and so looks harder at what matters.
constexpr int kRounds = 3;
constexpr int kSamples = 8;
static_assert(kSamples <= kSamplesInWave);
// It bounds the memory that notes take.
constexpr int kMostBounces = 8;
// With fewer, the picture is a preview: it should be quick, and its edges are as noisy as its light.
constexpr int kFewestSamplesToSplit = 32;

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

// A rehearsal's pixels are far apart, but as small as the frame's, so that they are as noisy. Each round has its own.
FilterOffsets sparse_filter(FilterOffsets filter, double scale, int round) {
  const double shift = (round + 0.5) / kRounds - 0.5;
  for (float& offset : filter) offset = static_cast<float>(offset * scale + shift);
  return filter;
}

}  // namespace

void rehearse(Shot& shot) {
  const auto area = static_cast<double>(shot.size.area());
  const double paths = std::min(kShareOfPaths * area * shot.samples, kMostPaths);
  const double scale = std::sqrt(paths / (kRounds * kSamples) / area);
  Shot trial = shot;
  trial.size = {static_cast<int>(shot.size.width * scale), static_cast<int>(shot.size.height * scale)};
  if (shot.world->light_tables().clusters.empty() || trial.size.area() < Film::kPixels) return;
  trial.samples = kSamples;
  trial.guides = false;
  trial.camera_ray_shift = 1;
  trial.shadow_roulette = false;
  trial.max_bounces = std::min(shot.max_bounces, kMostBounces);

  Advice& advice = trial.advice;
  Visibility visibility;
  Effort effort;
  for (int round = 0; round < kRounds; ++round) {
    trial.seed = ~static_cast<uint32_t>(round);
    trial.filter = sparse_filter(shot.filter, scale, round);
    std::vector<Notes> notes(Tiling{trial.size, {kRenderBlock, kRenderBlock}}.count());
    const auto read_trail = [&](int block, const Trail& trail) { notes[block] = take_notes(trail, advice.hot_spots); };
    advice.darkest_that_matters = typical_brightness(trace_region(trial, Rect::of(trial.size), [] {}, read_trail)) / 2;

    for (const Notes& block : notes) {
      for (const Notes::Attempt& attempt : block.attempts) visibility.count(attempt);
      // The first round is noisier than the frame will be.
      if (round > 0) effort.count(block, advice.darkest_that_matters);
    }
    visibility.advise(advice);
    if (round == 0) advice.hot_spots = find_hot_spots(notes, advice.darkest_that_matters);
  }
  if (shot.samples >= kFewestSamplesToSplit) effort.advise(advice);
  shot.advice = std::move(advice);
}

}  // namespace kiln::KILN_ISA
