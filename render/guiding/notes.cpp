#include "render/guiding/notes.h"

#include <algorithm>
#include <glm/geometric.hpp>

#include "render/integrator/pixel_squares.h"

namespace kiln {
namespace {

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

struct PathSums {
  int cell = Trail::kNone;  // where its camera ray scattered
  float direct = 0;
  float beyond = 0;
  float later_steps = 0;

  float total() const { return direct + beyond; }
};

// Goes backwards, so that each step learns what lay beyond it.
PathSums follow_path(const Trail& trail, int path, Notes& notes) {
  PathSums sums;
  for (int at = trail.latest[path]; at != Trail::kNone; at = trail.steps[at].previous) {
    const Trail::Step& step = trail.steps[at];
    sums.beyond += step.found;
    if (step.bounce == 0) {
      sums.cell = step.cell;
      sums.direct = step.direct;
    } else {
      if (step.throughput > 0) notes.sequels.push_back({step.cell, step.throughput, sums.beyond, sums.later_steps});
      sums.beyond += step.direct;
      sums.later_steps += 1;
    }
  }
  return sums;
}

void note_pixel(const Trail& trail, int pixel, Notes& notes) {
  const auto pixels = static_cast<int>(trail.brightness.size());
  const float pairs = static_cast<float>(trail.samples) / 2;
  Notes::Pixel note{.cell = Trail::kNone, .brightness = trail.brightness[pixel]};
  float own_products = 0;
  float means = 0;
  float squared_means = 0;
  for (int sample = 0; sample < trail.samples; sample += 2) {
    const PathSums one = follow_path(trail, sample * pixels + pixel, notes);
    const PathSums other = follow_path(trail, (sample + 1) * pixels + pixel, notes);
    if (one.cell != Trail::kNone) note.cell = one.cell;
    note.light_variance += (one.direct - other.direct) * (one.direct - other.direct) / (2 * pairs);
    note.bsdf_variance += (one.beyond - other.beyond) * (one.beyond - other.beyond) / (2 * pairs);
    note.later_steps += (one.later_steps + other.later_steps) / (2 * pairs);
    const float mean = (one.total() + other.total()) / 2;
    own_products += one.total() * other.total();
    means += mean;
    squared_means += mean * mean;
  }
  // How much more alike a pair's two paths are than those of different pairs.
  note.camera_variance = own_products / pairs - (means * means - squared_means) / (pairs * (pairs - 1));
  if (note.cell != Trail::kNone) notes.pixels.push_back(note);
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
  for (int pixel = 0; pixel < std::ssize(trail.brightness); ++pixel) note_pixel(trail, pixel, notes);
  note_glints(trail, notes);
  return notes;
}

}  // namespace kiln
