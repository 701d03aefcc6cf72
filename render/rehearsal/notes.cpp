#include "render/rehearsal/notes.h"

#include <algorithm>
#include <glm/geometric.hpp>

namespace kiln {
namespace {

// Pixels are in Z order, so a run of this many is a square.
constexpr int kPixelsInSquare = 16;
constexpr int kStepsForOnlooker = 128;

bool follows_a_ray(const Trail& trail, const Trail::Step& step) {
  return step.previous != Trail::kNone && trail.steps[step.previous].bounce + 1 == step.bounce;
}

void note_attempts(const Trail& trail, std::span<const HotSpot> hot_spots, Notes& notes) {
  std::vector<bool> arrived(trail.steps.size());
  for (const Trail::Step& step : trail.steps) {
    if (!follows_a_ray(trail, step) || step.direct + step.found <= 0) continue;
    const int aim = trail.steps[step.previous].hot_spot;
    arrived[step.previous] =
        aim != Trail::kNone && glm::distance(step.position, hot_spots[aim].centre) <= hot_spots[aim].radius;
  }
  for (size_t i = 0; i < trail.steps.size(); ++i) {
    const Trail::Step& step = trail.steps[i];
    if (step.cluster != Trail::kNone) {
      notes.attempts.push_back({step.cell, static_cast<int16_t>(step.cluster), step.direct > 0});
    }
    if (step.hot_spot != Trail::kNone) {
      notes.attempts.push_back({step.cell, static_cast<int16_t>(Advice::kFirstHotSpot + step.hot_spot), arrived[i]});
    }
  }
}

class Spread {
 public:
  void add(double value) {
    sum_ += value;
    squares_ += value * value;
    ++count_;
  }
  int count() const { return count_; }
  float variance() const { return static_cast<float>(std::max(squares_ - sum_ * sum_ / count_, 0.0) / (count_ - 1)); }

 private:
  double sum_ = 0;
  double squares_ = 0;
  int count_ = 0;
};

// Follows each path backwards, summing the light that lay beyond each step.
void note_paths(const Trail& trail, Notes& notes) {
  const auto pixels = static_cast<int>(trail.brightness.size());
  for (int pixel = 0; pixel < pixels; ++pixel) {
    Spread light;
    Spread bsdf;
    int cell = 0;
    int later_steps = 0;
    for (int sample = 0; sample < trail.samples; ++sample) {
      float beyond = 0;
      int steps = 0;
      for (int at = trail.latest[sample * pixels + pixel]; at != Trail::kNone; at = trail.steps[at].previous) {
        const Trail::Step& step = trail.steps[at];
        if (step.bounce == 0) {
          light.add(step.direct);
          bsdf.add(beyond + step.found);
          cell = step.cell;
        } else {
          if (step.throughput > 0)
            notes.sequels.push_back({step.cell, step.throughput, beyond + step.found, static_cast<float>(steps)});
          beyond += step.direct + step.found;
          ++steps;
        }
      }
      later_steps += steps;
    }
    if (light.count() < 2) continue;
    notes.pixels.push_back({cell, trail.brightness[pixel], light.variance(), bsdf.variance(),
                            static_cast<float>(later_steps) / static_cast<float>(light.count())});
  }
}

void note_glints(const Trail& trail, Notes& notes) {
  std::vector<float> squares(trail.brightness.size() / kPixelsInSquare);
  for (size_t pixel = 0; pixel < trail.brightness.size(); ++pixel) {
    squares[pixel / kPixelsInSquare] += trail.brightness[pixel] / kPixelsInSquare;
  }
  for (size_t i = 0; i < trail.steps.size(); ++i) {
    const Trail::Step& step = trail.steps[i];
    if (i % kStepsForOnlooker == 0) notes.onlookers.push_back({step.position, step.normal});
    const float brightness = squares[step.path % trail.brightness.size() / kPixelsInSquare];
    if (follows_a_ray(trail, step) && step.direct + step.found > brightness) {
      notes.glints.push_back({step.position, step.direct + step.found, brightness});
    }
  }
}

}  // namespace

Notes take_notes(const Trail& trail, std::span<const HotSpot> hot_spots) {
  Notes notes{.paths = static_cast<int>(trail.latest.size())};
  note_attempts(trail, hot_spots, notes);
  note_paths(trail, notes);
  note_glints(trail, notes);
  return notes;
}

}  // namespace kiln
