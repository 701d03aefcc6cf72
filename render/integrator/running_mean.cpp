#include "render/integrator/running_mean.h"

#include <algorithm>

namespace kiln {

void RunningMean::add(const RunningMean& later) {
  const double own = samples;
  const double other = later.samples;
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>((values[i] * own + later.values[i] * other) / (own + other));
  samples += later.samples;
}

void RunningMean::clamp(size_t first, size_t count) {
  for (float& value : std::span(values).subspan(first, count)) value = std::max(value, 0.0F);
}

void PairwiseMean::add(RunningMean next) {
  unpaired_.push_back(std::move(next));
  while (unpaired_.size() > 1 && unpaired_.back().samples == unpaired_[unpaired_.size() - 2].samples) join_last_two();
}

RunningMean PairwiseMean::finish() {
  while (unpaired_.size() > 1) join_last_two();
  RunningMean all = std::move(unpaired_.at(0));
  unpaired_.clear();
  return all;
}

void PairwiseMean::join_last_two() {
  unpaired_[unpaired_.size() - 2].add(unpaired_.back());
  unpaired_.pop_back();
}

}  // namespace kiln
