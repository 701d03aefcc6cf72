#pragma once

#include <optional>

#include "server/scheduler/scheduler_state.h"

namespace kiln {

// The settings that a job runs by: those that it was given, with its JobStatus::revision laid over them.
Value revised(Value settings, const std::string& revision);

// Watches the first frame of a render, and says when the job should be planned again: because the store has some of its
// samples, because its tasks are too long, or because its time is up. Finished samples are kept whichever it is.
class Reviser {
 public:
  // Whether the store has every tile of a stage that has an identity.
  using IsStored = std::function<bool(const Stage&)>;

  // `earlier_seconds` were spent on the job's earlier plans.
  Reviser(const Plan& plan, const Value& settings, bool has_chosen_tile, std::vector<Shortcut> shortcuts,
          double earlier_seconds);

  // Returns the keys to add to the job's revision, if any. `threads` are those of the farm.
  std::optional<Value> review(const ScheduledJob& job, int threads, const IsStored& is_stored);
  // Whether it has nothing more to say.
  bool is_finished(const ScheduledJob& job) const;
  double spent_seconds(const ScheduledJob& job) const { return earlier_seconds_ + job.tally.busy_seconds(); }

 private:
  // How far the first frame had got at some time.
  struct Progress {
    double seconds = 0;
    double cost = 0;
  };

  std::optional<Value> take_shortcut(const Plan& plan, const IsStored& is_stored);
  std::optional<Value> shorten_tasks(const ScheduledJob& job) const;
  std::optional<Value> fit_time(const ScheduledJob& job, int threads);
  std::optional<int> samples_before_first_level(const ScheduledJob& job, double seconds_left, int threads);
  void measure_pace(const ScheduledJob& job, bool is_at_level);
  size_t count_complete(const ScheduledJob& job) const;
  // The keys that carry on from the last of so many levels.
  Value from_level(const Plan& plan, size_t complete) const;

  std::vector<Shortcut> shortcuts_;
  bool has_chosen_tile_;
  int slowdown_ = 1;
  std::optional<double> time_limit_;
  double earlier_seconds_;
  int frames_ = 0;

  // Stages of the first frame: its small draft, those that trace it, those that hold all of its first so many samples,
  // and its picture.
  std::optional<int> draft_;
  std::vector<int> traces_, levels_;
  int picture_ = 0;
  double cost_of_sample_ = 0;
  // Of what follows tracing.
  double finishing_cost_ = 0;

  // When the first result came, and so the scene was ready.
  std::optional<double> began_;
  std::optional<Progress> mark_;
  // In cost for each second.
  std::optional<double> pace_;
  size_t levels_seen_ = 0;
};

}  // namespace kiln
