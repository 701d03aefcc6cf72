#pragma once

#include <vector>

#include "scene/settings.h"

namespace kiln {

// Shares a frame's samples among stages and tasks. No choice made here changes a bit of the picture.
struct SampleSchedule {
  static constexpr int kLargestTile = 256;

  // Where the whole frame is brought to the same number of samples, so that it can be shown.
  enum class Stops : uint8_t { kNone, kSome, kEveryRun };

  // It adds some samples to all that came before.
  struct Step {
    int first = 0, end = 0;
    int tile = 0;
    // Unless it is zero, tasks of this many samples run side by side on single blocks, and are then merged.
    int piece_samples = 0;
  };

  std::vector<Step> steps() const;
  // The side of a tile that makes a task of a good length with this many samples.
  int tile_for(int task_samples) const;

  Size grid;
  int samples = 0;
  bool adaptive = false;
  Stops stops = Stops::kNone;
  // What --tile asks for, or zero.
  int chosen_tile = 0;
  Revision revision;
  // A huge job has longer tasks, so that they are not too many.
  double least_paths = 0;

 private:
  double paths_in_task(int task_samples) const;
  int most_samples_in_task(int stage_samples) const;
  void add_runs(int first, int end, std::vector<Step>& steps) const;
};

}  // namespace kiln
