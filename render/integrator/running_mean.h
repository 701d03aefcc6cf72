#pragma once

// Averages samples in the order of scene/sample_runs.h.

#include <span>
#include <vector>

namespace kiln {

// The planes of some pixels, each averaged over the same samples.
struct RunningMean {
  void add(const RunningMean& later);
  // Noise can take light or coverage below zero, which no picture should have.
  void clamp(size_t first, size_t count);

  std::vector<float> values;
  int samples = 0;
};

// Averages the waves of a run, or equal pieces of it, in pairs.
class PairwiseMean {
 public:
  void add(RunningMean next);
  // It must have had something.
  RunningMean finish();

 private:
  void join_last_two();

  std::vector<RunningMean> unpaired_;
};

}  // namespace kiln
