#pragma once

#include <utility>
#include <vector>

#include "server/scheduler/task_graph.h"

namespace kiln {

// Which of a job's stages are needed: those that someone has claimed, and those that a needed stage has yet to read.
// A needed stage's tasks run and its results are pinned. The rest are skipped, or may be evicted.
class Demand {
 public:
  // Each output starts with one claim, as does any other stage that nothing reads.
  explicit Demand(const TaskGraph& graph);

  bool needs(int stage) const { return claims_[stage] > 0 && !abandoned_[stage]; }
  bool is_abandoned(int stage) const { return abandoned_[stage]; }
  // The stage is never needed again, whoever claims it.
  void abandon(const TaskGraph& graph, int stage);
  void claim(const TaskGraph& graph, int stage, int change);
  // Call it after one of the stage's tasks is finished or undone.
  void update(const TaskGraph& graph, int stage);
  // The stages that have become needed, or ceased to be, since the last call.
  std::vector<int> take_changes() { return std::exchange(changes_, {}); }

 private:
  std::vector<int> claims_;
  // Whether a stage has a claim on each of its inputs.
  std::vector<bool> reading_;
  std::vector<bool> abandoned_;
  std::vector<int> changes_;
};

}  // namespace kiln
