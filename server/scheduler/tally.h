#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/farm.pb.h"
#include "server/scheduler/task_graph.h"
#include "server/store/result_store.h"

namespace kiln {

// Counts a job's finished tasks: how far it is, how fast it goes and who made each tile.
class Tally {
 public:
  struct StageTally {
    int ran = 0;
    int cached = 0;
    // Of the tasks that ran, even before a restart.
    double stored_seconds = 0;
    // Of those that ran since, which tell how fast today's workers are.
    int timed = 0;
    double seconds = 0;
    double slowest = 0;
    double timed_cost = 0;
  };

  explicit Tally(const TaskGraph& graph);

  void add(const TaskGraph& graph, int task, const StoredResult& result, bool cached);
  void remove(const TaskGraph& graph, int task);
  // For a task that has just run, as opposed to one found in the store.
  void time_task(const TaskGraph& graph, int task, double seconds);
  void weigh_task(const TaskGraph& graph, int task, int64_t bytes);
  // For a task that will not run, and so takes none of the time that is left.
  void abandon(const TaskGraph& graph, int task);
  void add_busy_time(double seconds) { busy_seconds_ += seconds; }

  // Zero until one of the stage's tasks has been timed.
  double mean_seconds(int stage) const;
  // Estimates, from the sizes of the results so far. The second is how much more the job will pin at one time.
  double bytes_per_cell() const;
  double bytes_to_come() const;
  const StageTally& stage(int stage) const { return stages_[stage]; }
  bool has_run() const { return ran_ > 0; }
  double busy_seconds() const { return busy_seconds_; }
  // These three are for a finished task.
  bool is_cached(int task) const { return cached_[task]; }
  const Maker& maker_of(int task) const { return known_makers_[makers_[task]]; }
  float seconds_of(int task) const { return seconds_[task]; }
  // The tasks of output stages, in the order that they finished.
  const std::vector<int>& finished_outputs() const { return finished_outputs_; }
  // The same for drafts that are not outputs.
  const std::vector<int>& finished_drafts() const { return finished_drafts_; }
  void describe(v1::JobStatus& status) const;
  v1::JobReport report(const TaskGraph& graph) const;

 private:
  void count(const TaskGraph& graph, int task, int change);

  std::vector<StageTally> stages_;
  std::map<Maker, int> maker_numbers_;
  std::vector<Maker> known_makers_;
  std::vector<int> tasks_by_maker_;
  std::vector<int> makers_;
  std::vector<float> seconds_;
  std::vector<bool> cached_;
  std::vector<int> finished_outputs_, finished_drafts_;
  int ran_ = 0;
  double total_cost_ = 0;
  double done_cost_ = 0;
  double abandoned_cost_ = 0;
  double timed_cost_ = 0;
  double busy_seconds_ = 0;
  int64_t weighed_bytes_ = 0;
  int64_t weighed_cells_ = 0;
  // The cells of unfinished tasks.
  int64_t output_cells_ = 0;
  int64_t intermediate_cells_ = 0;
  int64_t largest_intermediate_ = 0;
};

}  // namespace kiln
