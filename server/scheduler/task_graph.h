#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <ranges>
#include <utility>
#include <vector>

#include "core/stage.h"
#include "wire/versions.h"

namespace kiln {

// What TaskGraph::name() would give a task of a stage that has an identity, in any plan.
Hash name_by_identity(const Stage& stage, int tile, const EngineVersion& engine, std::string_view cpu_class);

// A plan's tasks, numbered stage by stage, and which of them can run. It stores no edges: a task that cannot run waits
// on one unfinished input, and looks again when that finishes. So a task takes about 50 bytes.
class TaskGraph {
 public:
  struct Place {
    int stage = 0;
    int tile = 0;
  };

  // Throws InputError if the plan is past a limit.
  TaskGraph(Plan plan, const EngineVersion& engine);

  const Plan& plan() const { return plan_; }
  int size() const { return first_tasks_.back(); }
  int stage_size(int stage) const { return first_tasks_[stage + 1] - first_tasks_[stage]; }
  int first_task(int stage) const { return first_tasks_[stage]; }
  auto tasks_of(int stage) const { return std::views::iota(first_tasks_[stage], first_tasks_[stage + 1]); }
  Place place(int task) const;
  int64_t cells_of(int task) const;
  bool is_output(int stage) const { return stages_[stage].is_output; }
  // The assets and given tiles, sorted.
  const std::vector<Hash>& input_blobs() const { return input_blobs_; }

  // They are wanted only once.
  std::vector<Shortcut> take_shortcuts() { return std::exchange(plan_.shortcuts, {}); }

  // The first task whose inputs are done and that has not been taken.
  std::optional<int> first_ready();
  // False unless the task was ready.
  bool take(int task);
  // Makes a taken task ready again, or waiting if it has lost an input.
  void put_back(int task);
  void finish(int task, const Hash& result);
  // Makes a finished task ready or waiting again.
  void undo(int task);

  bool is_done(int task) const { return states_[task] == State::kDone; }
  bool is_complete(int stage) const { return stages_[stage].unfinished == 0; }
  int ready_count() const { return ready_count_; }
  int unfinished() const { return size() - done_; }
  bool all_done() const { return done_ == size(); }
  bool inputs_done(int task) const { return !last_unfinished_input(task); }
  const Hash& result(int task) const { return results_[task]; }
  // The finished tasks that gave this result.
  std::vector<int> makers_of(const Hash& result) const;

  // These two need the task's inputs to be done. The blobs are packed, one string for each of the stage's inputs.
  std::vector<std::string> inputs(int task) const;
  Hash name(int task, std::string_view cpu_class) const;

 private:
  enum class State : uint8_t { kWaiting, kReady, kTaken, kDone };
  struct StageState {
    Hash digest;
    int unfinished = 0;
    bool is_output = false;
  };

  static constexpr int kNoTask = -1;

  void set_state(int task, State state);
  std::optional<int> last_unfinished_input(int task) const;

  Plan plan_;
  std::vector<StageState> stages_;
  std::vector<int> first_tasks_;
  std::vector<Hash> input_blobs_;

  std::vector<State> states_;
  std::vector<Hash> results_;
  // For each task, a linked list of those that wait on it.
  std::vector<int> first_waiters_;
  std::vector<int> next_waiters_;
  // May also hold tasks that have since been taken.
  std::priority_queue<int, std::vector<int>, std::greater<>> ready_;
  int ready_count_ = 0;
  int done_ = 0;
};

}  // namespace kiln
