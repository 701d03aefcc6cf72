#pragma once

#include <cstdint>
#include <span>

#include "render/integrator/running_mean.h"

namespace kiln {

// A block's mean, whose last two planes say how much each pixel's waves have differed, and how many samples it has had.
class AdaptiveBlock {
 public:
  explicit AdaptiveBlock(RunningMean& mean);

  // Whether the block has had enough of a job's `samples`. Noise is judged against a pixel's brightness, or `darkest`
  // if that is more. What is enough for one job is enough for any of fewer samples, so a job can be carried on.
  bool has_converged(int samples, float darkest, std::span<const int32_t> pixels) const;
  void add(const RunningMean& wave);

 private:
  RunningMean& mean_;
  std::span<float> spread_, samples_;
};

}  // namespace kiln
