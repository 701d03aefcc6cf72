#pragma once

#include <functional>

#include "server/result_store.h"
#include "server/scheduler_state.h"

namespace kiln {

struct Order {
  enum class Kind : uint8_t { kLease, kRelease, kDismiss };

  Kind kind = Kind::kLease;
  WorkerId worker = 0;
  Lease lease;
};

// Decides who runs what. It is a pure state machine: it has no clock, threads or I/O, is told all that happens, and
// answers with orders. It ignores news of workers, jobs and leases that it does not know.
class Scheduler {
 public:
  static constexpr FarmTime kSilenceLimit{6};
  static constexpr FarmTime kStallLimit{900};
  static constexpr FarmTime kTimeAside{300};
  static constexpr int kErrorLimit = 4;
  // A worker's death is one strike against each task that it held, and three if it is known to have crashed.
  static constexpr int kCrashStrikes = 3;
  static constexpr int kStrikeLimit = 8;
  // Tasks that failed on a worker and then succeeded on another, with no success of its own between.
  static constexpr int kBlameLimit = 3;

  struct Counters {
    int64_t retries = 0;
    int64_t second_attempts = 0;
    int64_t cache_hits = 0;
  };
  // If `needs_blob` is false, a result that this job made will do even though its blob has been evicted.
  using Lookup = std::function<std::optional<StoredResult>(JobId job, const Hash& task, bool needs_blob)>;

  void add_job(JobId id, TaskGraph graph, JobTerms terms);
  void remove_job(JobId id);
  void set_paused(JobId id, bool paused);
  void set_priority(JobId id, int priority) { jobs_.at(id).terms.priority = priority; }
  // Looks up to `budget` ready tasks up in the store, and queues those that must run. Returns how many.
  int consult_store(int budget, const Lookup& lookup);
  void lose_blob(const Hash& blob);
  void regain_blob(const Hash& blob);

  void connect(WorkerId id, v1::WorkerProfile profile);
  // Grants a lease from before a reconnection again if its task is free, and otherwise releases it.
  void adopt(WorkerId id, const Lease& lease);
  void disconnect(WorkerId id);
  void report_crash(const std::string& run, const std::string& cause);
  // Holds for that run of a worker, whenever it is connected.
  void set_drained(const std::string& run, bool drained);
  // For the record only: a worker that has crashed comes back as a new one.
  void note_failure(WorkerId id, std::string reason);
  void hear_from(WorkerId id, bool draining);
  void pulse(WorkerId id, const Lease& lease, int64_t checkpoints);

  // The first result for a task claims it, and ends the other attempts. Store it, then commit it.
  bool claim(WorkerId id, const Lease& lease, double seconds);
  void commit(WorkerId id, const Lease& lease, const StoredResult& result);
  void fail(WorkerId id, const Lease& lease, v1::Fault fault, const std::string& message);
  bool holds(WorkerId id, const Lease& lease) const;

  void advance(FarmTime elapsed);
  // Gives out leases. Returns whether it gave any from the queues, and so may have more to give.
  bool dispatch();
  // Take the orders before telling the scheduler more, since a lease's inputs are read from its job.
  std::vector<Order> take_orders() { return std::exchange(orders_, {}); }

  const std::map<JobId, ScheduledJob>& jobs() const { return jobs_; }
  const std::map<WorkerId, ScheduledWorker>& workers() const { return workers_; }
  const Counters& counters() const { return counters_; }
  FarmTime now() const { return now_; }
  const Throughput& throughput() const { return throughput_; }
  bool is_set_aside(const ScheduledWorker& worker) const;
  // Empty unless something keeps the job from running.
  std::string obstacle(const ScheduledJob& job) const;

 private:
  using Held = ScheduledWorker::Held;
  using JobEntry = std::pair<const JobId, ScheduledJob>;
  using WorkerEntry = std::pair<const WorkerId, ScheduledWorker>;

  struct LostRun {
    std::string worker;
    std::vector<TaskId> tasks;
    FarmTime when{};
  };
  struct Reputation {
    int blames = 0;
    FarmTime aside_until{};
  };

  // scheduler.cpp
  Held* find_held(WorkerId id, const Lease& lease);
  void grant(WorkerEntry& worker, JobEntry& job, int task);
  // Ends a lease, and queues its task again if no one else has it.
  Lease drop(WorkerId id, TaskId task);
  void release(WorkerId id, TaskId task);
  // Takes back the leases that a worker has not begun: those of one job, or all.
  void release_waiting(WorkerId id, std::optional<JobId> job = {});
  void finish(ScheduledJob& job, int task, const StoredResult& result, bool cached);

  // scheduler_faults.cpp
  void dismiss(WorkerId id);
  void dismiss_run(const std::string& run);
  void strike(const LostRun& run, int strikes, const std::string& cause);
  void settle_blame(ScheduledJob& job, int task, const std::string& succeeded_on);
  void expire();

  // scheduler_dispatch.cpp
  static bool can_run(const ScheduledWorker& worker, const ScheduledJob& job);
  bool has_room(const ScheduledWorker& worker) const;
  bool should_avoid(const ScheduledWorker& worker, const ScheduledJob& job, int task) const;
  void pin_class(ScheduledJob& job) const;
  bool serve(WorkerEntry& worker, std::vector<JobEntry*>& jobs);
  std::optional<int> choose_task(const WorkerEntry& worker, ScheduledJob& job) const;
  void spread_waiting_leases();
  void second_stragglers();
  bool may_share(const ScheduledWorker& worker, const ScheduledJob& job, int task) const;

  std::map<JobId, ScheduledJob> jobs_;
  std::map<WorkerId, ScheduledWorker> workers_;
  std::map<std::string, LostRun> lost_runs_;
  std::map<std::string, Reputation> reputations_;
  std::set<std::string> drained_runs_;
  std::vector<Order> orders_;
  Counters counters_;
  Throughput throughput_;
  int64_t slots_ = 0;
  int64_t turns_ = 0;
  FarmTime now_{};
  FarmTime next_expiry_{};
  FarmTime next_rebalance_{};
};

}  // namespace kiln
