#include "server/scheduler/task_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "wire/limits.h"
#include "wire/plan_limits.h"

namespace kiln {
namespace {

Hash stage_digest(const Plan& plan, const Stage& stage, const EngineVersion& engine) {
  std::string version(engine.of_kernel(stage.kernel));
  if (!stage.identity.is_null()) {
    // Its inputs are not in its name, so the kernels that make them must be.
    if (stage.identity.has("reads_other_kernels")) version = engine.whole;
    return Hash::of(fmt::format("{:?} {}x{} {}", version, stage.tiling.grid.width, stage.tiling.grid.height,
                                stage.identity.dump()));
  }
  std::string text = fmt::format("{:?} {:?} {}x{} {}", version, std::string_view(stage.kernel), stage.tiling.grid.width,
                                 stage.tiling.grid.height, stage.parameters.dump());
  for (const auto& [source, reach] : stage.inputs) {
    const Size grid = plan.stages[source].tiling.grid;
    text += fmt::format(" {}x{},{},{},{},{},{},{},{}", grid.width, grid.height, reach.halo_x, reach.halo_y,
                        reach.multiply, reach.divide, reach.whole, reach.multiply_y, reach.divide_y);
    if (reach.stacked) text += ",stacked";
    if (reach.transform) text += fmt::format(",{}", fmt::join(*reach.transform, ","));
  }
  return Hash::of(text);
}

std::string name_of_tile(const Hash& digest, std::string_view cpu_class, const Rect& tile) {
  return fmt::format("{}{:?} {} {} {} {}", digest.bytes(), cpu_class, tile.x, tile.y, tile.width, tile.height);
}

}  // namespace

Hash name_by_identity(const Stage& stage, int tile, const EngineVersion& engine, std::string_view cpu_class) {
  return Hash::of(name_of_tile(stage_digest({}, stage, engine), cpu_class, stage.tiling.rect(tile)));
}

TaskGraph::TaskGraph(Plan plan, const EngineVersion& engine) : plan_(std::move(plan)), first_tasks_{0} {
  check_plan_limits(plan_);
  std::unordered_set<Hash> blobs;
  std::unordered_set<const std::vector<Hash>*> shared{nullptr};
  for (const Stage& stage : plan_.stages) {
    const int tasks = stage.given_tiles.empty() ? stage.tiling.count() : 0;
    stages_.push_back({.digest = stage_digest(plan_, stage, engine), .unfinished = tasks});
    first_tasks_.push_back(first_tasks_.back() + tasks);
    blobs.insert(stage.assets.begin(), stage.assets.end());
    if (shared.insert(stage.shared_assets.get()).second)
      blobs.insert(stage.shared_assets->begin(), stage.shared_assets->end());
    blobs.insert(stage.given_tiles.begin(), stage.given_tiles.end());
  }
  if (std::ssize(blobs) > limits::kBlobsPerJob) {
    throw InputError("the job has more than {} meshes, images and imported tiles", limits::kBlobsPerJob);
  }
  input_blobs_.assign(blobs.begin(), blobs.end());
  std::ranges::sort(input_blobs_);
  for (const PlanOutput& output : plan_.outputs) stages_.at(output.stage).is_output = true;

  states_.resize(size());
  results_.resize(size());
  first_waiters_.resize(size(), kNoTask);
  next_waiters_.resize(size(), kNoTask);
  for (int task = 0; task < size(); ++task) put_back(task);
}

TaskGraph::Place TaskGraph::place(int task) const {
  const auto stage = static_cast<int>(std::ranges::upper_bound(first_tasks_, task) - first_tasks_.begin()) - 1;
  return {stage, task - first_tasks_[stage]};
}

int64_t TaskGraph::cells_of(int task) const {
  const Place at = place(task);
  return plan_.stages[at.stage].tiling.rect(at.tile).size().area();
}

std::optional<int> TaskGraph::first_ready() {
  while (!ready_.empty()) {
    const int task = ready_.top();
    if (states_[task] == State::kReady && inputs_done(task)) return task;
    ready_.pop();
    if (states_[task] == State::kReady) put_back(task);
  }
  return std::nullopt;
}

bool TaskGraph::take(int task) {
  if (states_[task] != State::kReady) return false;
  set_state(task, State::kTaken);
  return true;
}

void TaskGraph::put_back(int task) {
  if (const std::optional<int> awaited = last_unfinished_input(task)) {
    set_state(task, State::kWaiting);
    next_waiters_[task] = std::exchange(first_waiters_[*awaited], task);
  } else {
    set_state(task, State::kReady);
    ready_.push(task);
  }
}

void TaskGraph::finish(int task, const Hash& result) {
  set_state(task, State::kDone);
  results_[task] = result;
  --stages_[place(task).stage].unfinished;
  ++done_;
  for (int waiter = std::exchange(first_waiters_[task], kNoTask); waiter != kNoTask;) {
    put_back(std::exchange(waiter, next_waiters_[waiter]));
  }
}

void TaskGraph::undo(int task) {
  ++stages_[place(task).stage].unfinished;
  --done_;
  put_back(task);
}

std::vector<int> TaskGraph::makers_of(const Hash& result) const {
  std::vector<int> makers;
  for (int task = 0; task < size(); ++task) {
    if (is_done(task) && results_[task] == result) makers.push_back(task);
  }
  return makers;
}

std::vector<std::string> TaskGraph::inputs(int task) const {
  const Place at = place(task);
  const Stage& stage = plan_.stages[at.stage];
  std::vector<std::string> packed;
  for (const StageInput& input : stage.inputs) {
    const Stage& source = plan_.stages[input.stage];
    const Hash* tiles = source.given_tiles.empty() ? &results_[first_tasks_[input.stage]] : source.given_tiles.data();
    std::string& blobs = packed.emplace_back();
    for (const int tile : source.tiling.covering(input.reach.region(stage.tiling.rect(at.tile), source.tiling.grid))) {
      blobs += tiles[tile].bytes();
    }
  }
  return packed;
}

Hash TaskGraph::name(int task, std::string_view cpu_class) const {
  const Place at = place(task);
  const Stage& stage = plan_.stages[at.stage];
  std::string text = name_of_tile(stages_[at.stage].digest, cpu_class, stage.tiling.rect(at.tile));
  if (!stage.identity.is_null()) return Hash::of(text);
  for (const std::string& blobs : inputs(task)) text += fmt::format(" {}:{}", blobs.size(), blobs);
  return Hash::of(text);
}

void TaskGraph::set_state(int task, State state) {
  if (states_[task] == State::kReady) --ready_count_;
  if (state == State::kReady) ++ready_count_;
  states_[task] = state;
}

// Tiles finish roughly in order, so waiting on the last one seldom means looking again.
std::optional<int> TaskGraph::last_unfinished_input(int task) const {
  const Place at = place(task);
  const Stage& stage = plan_.stages[at.stage];
  for (const auto& [source, reach] : stage.inputs) {
    if (stages_[source].unfinished == 0) continue;
    const Tiling& tiling = plan_.stages[source].tiling;
    const Rect tiles = tiles_read(stage.tiling.rect(at.tile), reach, tiling);
    for (int row = tiles.bottom() - 1; row >= tiles.y; --row) {
      const int row_start = first_tasks_[source] + row * tiling.columns();
      for (int input = row_start + tiles.right() - 1; input >= row_start + tiles.x; --input) {
        if (!is_done(input)) return input;
      }
    }
  }
  return std::nullopt;
}

}  // namespace kiln
