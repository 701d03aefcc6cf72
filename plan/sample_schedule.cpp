#include "plan/sample_schedule.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/render_block.h"
#include "scene/sample_runs.h"

namespace kiln {
namespace {

// A task of this many paths usually takes about a fifth of a second: long beside a lease, short beside a frame.
constexpr double kMostPaths = 500'000;
// A small frame has shorter tasks, down to this, so that it has enough of them for a large farm.
constexpr double kFewestPaths = 1 << 17;
constexpr double kWantedTasks = 512;
constexpr int kPixelsInBlock = kRenderBlock * kRenderBlock;
// Each stop halves the noise.
constexpr int kStopFactor = 4;

int whole_blocks(int side) { return ceil_divide(side, kRenderBlock) * kRenderBlock; }

}  // namespace

double SampleSchedule::paths_in_task(int task_samples) const {
  const double share = static_cast<double>(grid.area()) * task_samples / kWantedTasks;
  return std::max(std::clamp(share, kFewestPaths, kMostPaths) / revision.slowdown.value_or(1), least_paths);
}

// A tile that cut through a block would only trace that block twice.
int SampleSchedule::tile_for(int task_samples) const {
  const double by_cost = std::sqrt(paths_in_task(task_samples) / task_samples);
  return whole_blocks(chosen_tile > 0 ? chosen_tile : static_cast<int>(std::clamp<double>(by_cost, 1, kLargestTile)));
}

// On a single block. It is a power of two.
int SampleSchedule::most_samples_in_task(int stage_samples) const {
  const auto fitting = static_cast<unsigned>(std::min(2 * paths_in_task(stage_samples) / kPixelsInBlock, 1e9));
  return std::max(static_cast<int>(std::bit_floor(fitting)), kSamplesInWave);
}

// Adaptive sampling looks at every wave before it takes the next, so its samples cannot be shared out.
void SampleSchedule::add_runs(int first, int end, std::vector<Step>& steps) const {
  while (first < end) {
    const int run = std::min(end_of_run_at(first), end) - first;
    const int most = most_samples_in_task(run);
    const int taken = adaptive ? std::min(run, most) : run;
    // Merging takes little time, so its tiles need not be as small as a task that traced them would.
    steps.push_back(taken > most ? Step{first, first + taken, tile_for(kSamplesInWave * kSamplesInWave), most}
                                 : Step{first, first + taken, tile_for(taken)});
    first += taken;
  }
}

std::vector<SampleSchedule::Step> SampleSchedule::steps() const {
  std::vector<Step> steps;
  int first = 0;
  const int traced = revision.traced_samples.value_or(0);
  const bool can_carry_on = adaptive ? traced % kSamplesInWave == 0 : traced == start_of_run_at(traced);
  if (traced > 0 && (traced == samples || (traced < samples && can_carry_on))) {
    steps.push_back({0, first = traced, whole_blocks(revision.traced_tile.value_or(1))});
  }
  // A later job can carry on only from a whole run.
  std::set<int> ends{start_of_run_at(samples), samples};
  for (int stop = kSamplesInWave; stops == Stops::kSome && 2 * stop <= samples; stop *= kStopFactor) ends.insert(stop);
  for (const int end : ends) {
    if (end <= first) continue;
    if (stops == Stops::kEveryRun || end != start_of_run_at(end) || end - first > most_samples_in_task(end)) {
      add_runs(first, end, steps);
    } else {
      // The tiles are the same wherever it starts, so that a still and an animation find each other's.
      steps.push_back({first, end, tile_for(end)});
    }
    first = end;
  }
  return steps;
}

}  // namespace kiln
