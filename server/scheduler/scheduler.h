#pragma once

#include <functional>

#include "server/scheduler/pins.h"
#include "server/scheduler/scheduler_state.h"
#include "server/store/result_store.h"

namespace kiln {

struct Order {
  enum class Kind : uint8_t { kLease, kRelease, kDismiss };

  Kind kind = Kind::kLease;
  WorkerId worker = 0;
  Lease lease;
  // For a release: the task has ended, so the worker need not hear of it at once.
  bool is_stored = false;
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
  struct StoreView {
    std::function<std::optional<StoredResult>(const Hash& task)> find_result;
    std::function<std::optional<int64_t>(const Hash& blob)> blob_size;
  };

  void add_job(JobId id, TaskGraph graph, JobTerms terms);
  void remove_job(JobId id);
  void set_paused(JobId id, bool paused);
  void set_priority(JobId id, int priority);
  // The jobs that waited for this one no longer do.
  void note_done(JobId id);
  // Looks up to `budget` ready tasks up in the store, and queues those that must run. Returns how many.
  int consult_store(int budget, const StoreView& store);
  void lose_blob(const Hash& blob);
  void regain_blob(const Hash& blob);
  void set_room(StoreRoom room) { room_ = room; }

  // A client begins to fetch a job, and has already finished with some of its output stages. Any others that were
  // it wants, and that were delivered and evicted, are made again.
  FetcherId attach(JobId id, std::span<const int> finished, std::span<const int> unwanted = {});
  // The stages count as delivered even if there is no such fetcher.
  void acknowledge(JobId id, FetcherId fetcher_id, std::span<const int> finished, int awaited);
  void detach(JobId id, FetcherId fetcher_id);

  void connect(WorkerId id, v1::WorkerProfile profile);
  // Grants a lease from before a reconnection again if its task is free, and otherwise releases it.
  void adopt(WorkerId id, const Lease& lease);
  void disconnect(WorkerId id);
  void report_crash(const std::string& run, const std::string& cause);
  void set_drained(WorkerId id, bool drained);
  // For the record only.
  void note_failure(WorkerId id, std::string reason);
  // The texts are as in WorkerNews.
  void hear_from(WorkerId id, bool draining, std::string away = {}, std::string trouble = {});
  void pulse(WorkerId id, const Lease& lease, int64_t checkpoints);

  // The first result for a task claims it, and ends the other attempts. Store it, then commit it.
  bool claim(WorkerId id, const Lease& lease, double seconds, double setup_seconds = 0);
  void commit(WorkerId id, const Lease& lease, const StoredResult& result);
  void fail(WorkerId id, const Lease& lease, v1::Fault fault, const std::string& message);
  bool holds(WorkerId id, const Lease& lease) const;

  void advance(FarmTime elapsed);
  // Gives out leases. Returns whether it gave any from the queues, and so may have more to give.
  bool dispatch();
  // Take the orders before telling the scheduler more, since a lease's inputs are read from its job.
  std::vector<Order> take_orders() { return std::exchange(orders_, {}); }
  // The results of transient stages that have been read. Some may be pinned for other reasons.
  std::vector<Hash> take_superseded() { return std::exchange(superseded_, {}); }

  const std::map<JobId, ScheduledJob>& jobs() const { return jobs_; }
  const std::map<WorkerId, ScheduledWorker>& workers() const { return workers_; }
  // The scheduler pins the results that its jobs need. Its owner adds inputs, and the outputs of ended jobs.
  StorePins& pins() { return pins_; }
  const Counters& counters() const { return counters_; }
  FarmTime now() const { return now_; }
  const Throughput& throughput() const { return throughput_; }
  bool is_set_aside(const ScheduledWorker& worker) const;
  // Whether some of its tasks are with workers that can finish them, or are being stored.
  bool is_moving(const ScheduledJob& job) const;
  // Empty unless something keeps the job from running.
  std::string obstacle(const ScheduledJob& job) const;
  // How many tasks one more worker could start on, if it were like those that there are.
  int64_t queue_depth() const;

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
  void join_share(ScheduledJob& job);
  void grant(WorkerEntry& worker, JobEntry& job, int task);
  // Ends a lease, and queues its task again if no one else has it.
  Lease drop(WorkerId id, TaskId task);
  void release(WorkerId id, TaskId task);
  // Takes back the leases that a worker has not begun: those of one job, or all.
  void release_waiting(WorkerId id, std::optional<JobId> job = {});

  // scheduler_store.cpp
  // False if the task must wait, because the store has its result but no room to keep it.
  bool look_up(ScheduledJob& job, int task, const StoreView& store);
  // Pins the results of some unchecked stages, and undoes those that are gone. Returns the budget spent.
  int check_stages(ScheduledJob& job, int budget, const StoreView& store);
  void finish(ScheduledJob& job, int task, const StoredResult& result, bool cached);
  void undo(ScheduledJob& job, int task);
  void pin(ScheduledJob& job, int task, int64_t bytes);
  void unpin(ScheduledJob& job, int task);
  void follow_demand(ScheduledJob& job);
  void ration_store();
  // The store has room for the job's tasks before this one.
  int task_limit(const ScheduledJob& job) const;
  // The same, if the job may fill only this share of the store.
  int limit_within(const ScheduledJob& job, double share) const;
  bool is_disk_full() const { return pins_.bytes() >= room_.most; }

  // scheduler_faults.cpp
  // Fails the frames that depend on the task, or the whole job if they all do.
  void give_up(ScheduledJob& job, ScheduledJob::Failure failure);
  void abandon(ScheduledJob& job, std::span<const int> stages);
  void dismiss(WorkerId id);
  void dismiss_run(const std::string& run);
  void strike(const LostRun& run, int strikes, const std::string& cause);
  void settle_blame(ScheduledJob& job, int task, const std::string& succeeded_on);
  void expire();

  // scheduler_obstacles.cpp
  static bool has_tags(const ScheduledWorker& worker, const ScheduledJob& job);
  static bool can_run(const ScheduledWorker& worker, const ScheduledJob& job);
  bool is_usable(const ScheduledWorker& worker, const ScheduledJob& job) const;
  std::string describe_rivals(const ScheduledWorker& worker, const ScheduledJob& job) const;
  std::string describe_missing_worker(const ScheduledJob& job) const;

  // scheduler_dispatch.cpp
  bool has_room(const ScheduledWorker& worker) const;
  bool should_avoid(const ScheduledWorker& worker, const ScheduledJob& job, int task) const;
  void pin_class(ScheduledJob& job) const;
  std::vector<JobEntry*> list_contenders();
  // The job whose turn it is on a worker, or null if that turn is over.
  const ScheduledJob* turn_holder(const ScheduledWorker& worker) const;
  bool serve(WorkerEntry& worker, std::vector<JobEntry*>& jobs);
  std::optional<int> choose_task(const WorkerEntry& worker, ScheduledJob& job) const;
  void spread_waiting_leases();
  void second_stragglers();
  bool may_share(const ScheduledWorker& worker, const ScheduledJob& job, int task) const;

  std::map<JobId, ScheduledJob> jobs_;
  std::map<WorkerId, ScheduledWorker> workers_;
  // By owner and priority.
  std::map<std::pair<std::string, int>, std::weak_ptr<OwnerShare>> shares_;
  std::map<std::string, LostRun> lost_runs_;
  std::map<std::string, Reputation> reputations_;
  // The last to leave, which shows what workers are like while there are none.
  std::optional<ScheduledWorker> departed_;
  // Of the jobs that have tasks queued, by priority.
  std::map<int, FarmTime> longest_setups_;
  StorePins pins_;
  StoreRoom room_;
  // What is pinned, and what the tasks under way will add.
  double reserved_ = 0;
  FetcherId last_fetcher_ = 0;
  std::vector<Order> orders_;
  std::vector<Hash> superseded_;
  Counters counters_;
  Throughput throughput_;
  int64_t slots_ = 0;
  int64_t grants_ = 0;
  int64_t plans_ = 0;
  FarmTime now_{};
  FarmTime next_expiry_{};
  FarmTime next_rebalance_{};
};

}  // namespace kiln
