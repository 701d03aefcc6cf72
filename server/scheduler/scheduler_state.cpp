#include "server/scheduler/scheduler_state.h"

#include <fmt/core.h>

#include "core/text.h"
#include "wire/messages.h"

namespace kiln {

ScheduledJob::ScheduledJob(JobId job_id, TaskGraph tasks, JobTerms job_terms)
    : id(job_id),
      graph(std::move(tasks)),
      tally(graph),
      demand(graph),
      frames(graph.plan()),
      terms(std::move(job_terms)),
      scene(std::hash<Hash>()(Hash::of(pack(graph.input_blobs())))),
      pinned(graph.size()) {
  for (const Stage& stage : graph.plan().stages) kernels.insert(stage.kernel);
}

bool ScheduledJob::is_suspect(int task) const {
  constexpr int kSuspectStrikes = 2;
  const auto trouble = troubles.find(task);
  return trouble != troubles.end() && trouble->second.strikes >= kSuspectStrikes;
}

// The empty sky of a traced frame says nothing of the tiles to come.
bool ScheduledJob::is_brief(int task) const {
  constexpr int kLeastTimed = 16;
  const int stage = graph.place(task).stage;
  return tally.stage(stage).timed >= kLeastTimed && !uses_scene(task) &&
         FarmTime(tally.mean_seconds(stage)) < ScheduledWorker::kBriefTask;
}

std::string ScheduledJob::describe(int task) const {
  const TaskGraph::Place place = graph.place(task);
  const Stage& stage = graph.plan().stages[place.stage];
  const Rect tile = stage.tiling.rect(place.tile);
  const std::string label = printable_line(stage.label.empty() ? stage.kernel : stage.label);
  return fmt::format("the tile at {},{} of {}", tile.x, tile.y, label);
}

}  // namespace kiln
