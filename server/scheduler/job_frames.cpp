#include "server/scheduler/job_frames.h"

#include <algorithm>
#include <utility>

namespace kiln {

std::optional<int> frame_of(const OutputId& output) {
  constexpr std::array kOthers{OutputKind::kMeter, OutputKind::kPreview, OutputKind::kRange, OutputKind::kMap};
  return std::ranges::count(kOthers, output.kind) > 0 ? std::nullopt : std::optional(static_cast<int>(output.frame));
}

JobFrames::JobFrames(const Plan& plan) {
  for (const auto& [id, stage] : plan.outputs) {
    if (const std::optional<int> frame = frame_of(id)) outputs_[*frame].push_back(stage);
  }
}

int JobFrames::count_complete(const TaskGraph& graph) const {
  return static_cast<int>(std::ranges::count_if(outputs_, [&](const auto& frame) {
    return !frame.second.empty() &&
           std::ranges::all_of(frame.second, [&](int stage) { return graph.is_complete(stage); });
  }));
}

JobFrames::Loss JobFrames::drop_stage(const Plan& plan, int stage) {
  trace_uses(plan);
  Loss loss;
  drop(stage, loss);
  spread(plan, loss);
  return loss;
}

JobFrames::Loss JobFrames::drop_frames(const Plan& plan, std::span<const int> frames) {
  if (!frames.empty()) trace_uses(plan);
  Loss loss;
  for (const int frame : frames) drop_frame(frame, loss);
  spread(plan, loss);
  return loss;
}

void JobFrames::trace_uses(const Plan& plan) {
  if (!stages_.empty()) return;
  stages_.resize(plan.stages.size());
  for (int stage = 0; stage < std::ssize(plan.stages); ++stage) {
    for (const StageInput& input : plan.stages[stage].inputs) {
      stages_[input.stage].readers.push_back(stage);
      ++stages_[input.stage].uses;
    }
    if (const std::optional<Draft>& draft = plan.stages[stage].draft) {
      drafts_[static_cast<int>(draft->frame)].push_back(stage);
      stages_[stage].frames.push_back(static_cast<int>(draft->frame));
    }
  }
  for (const auto& [id, stage] : plan.outputs) {
    ++stages_[stage].uses;
    if (const std::optional<int> frame = frame_of(id)) stages_[stage].frames.push_back(*frame);
  }
}

void JobFrames::drop_frame(int frame, Loss& loss) {
  const auto found = outputs_.find(frame);
  if (found == outputs_.end() || found->second.empty()) return;
  loss.frames.push_back(frame);
  for (const int stage : drafts_[frame]) drop(stage, loss);
  for (const int stage : std::exchange(found->second, {})) {
    if (--stages_[stage].uses == 0) drop(stage, loss);
  }
}

void JobFrames::drop(int stage, Loss& loss) {
  if (!std::exchange(stages_[stage].dropped, true)) loss.stages.push_back(stage);
}

void JobFrames::spread(const Plan& plan, Loss& loss) {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
  for (size_t next = 0; next < loss.stages.size(); ++next) {
    const int stage = loss.stages[next];
    for (const int reader : stages_[stage].readers) drop(reader, loss);
    for (const int frame : stages_[stage].frames) drop_frame(frame, loss);
    for (const StageInput& input : plan.stages[stage].inputs) {
      if (--stages_[input.stage].uses == 0) drop(input.stage, loss);
    }
  }
}

}  // namespace kiln
