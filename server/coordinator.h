#pragma once

#include <array>
#include <condition_variable>
#include <thread>

#include "server/jobs/job_registry.h"
#include "server/store/evictor.h"
#include "server/workers/worker_sessions.h"

namespace kiln {

struct ListQuery;
namespace v1 {
class JobList;
class WorkerList;
}  // namespace v1

struct CoordinatorOptions {
  Planner planner;
  EngineVersion engine;
  int64_t store_cap = INT64_MAX;
  Log log;
  // What this process may use.
  int64_t memory = INT64_MAX;
  // Whether an Announcer tells others of the jobs that end.
  bool announces = false;
};

struct FarmFigures {
  static constexpr std::array kSecondsBounds{0.001, 0.01, 0.1, 0.5, 1.0, 5.0, 10.0, 60.0, 600.0};

  std::map<v1::JobState, int64_t> jobs;
  int64_t queued_tasks = 0;
  int64_t leased_tasks = 0;
  int64_t workers = 0;
  int64_t threads = 0;
  int64_t committed = 0;
  Scheduler::Counters counters;
  // Tasks by how long they ran, with the last entry for those past every bound.
  std::array<int64_t, kSecondsBounds.size() + 1> tasks_by_seconds{};
  double task_seconds = 0;
  int64_t store_bytes = 0;
  bool store_writable = true;
};

// All that the farm's RPCs do, with no gRPC in it. Safe from several threads. It has three of its own: one takes the
// workers' news and schedules, one stores results in batches, so that a sync covers many, and one deletes old blobs.
// Syncs, deletions and transfers run outside its lock.
class Coordinator {
 public:
  // Resumes the table's unfinished jobs before it returns.
  Coordinator(JobTable& table, ResultStore& store, CoordinatorOptions options);

  const std::string& engine() const { return options_.engine.whole; }
  const Log& log() const { return options_.log; }

  // Whatever takes a caller throws Forbidden if the caller lacks the right, and logs who changed what.
  v1::SubmitReply submit(const Caller& caller, const v1::JobSpec& spec);
  v1::JobStatus control(const Caller& caller, const v1::ControlRequest& request);
  // The next update, at once. Call unwatch() after the last, or on giving up.
  v1::JobUpdate watch(const Caller& caller, const v1::WatchRequest& request, WatchCursor& cursor);
  void unwatch(const v1::WatchRequest& request, const WatchCursor& cursor);
  // The listener is told of each job that ends or is removed. It must not call this object.
  void set_end_listener(std::function<void(JobId)> listener);
  v1::JobPage jobs(const Caller& caller, const v1::PageRequest& request);
  v1::WorkerPage workers(const v1::PageRequest& request);
  v1::WorkerStatus drain(const Caller& caller, const v1::DrainRequest& request);
  FarmFigures figures();
  // Jobs that are done or have failed, until each is marked.
  std::vector<v1::JobStatus> unannounced();
  void mark_announced(const v1::JobStatus& job);
  // What must not be evicted.
  std::vector<Hash> needed_blobs();
  // Counts as needed a result that a worker is about to put straight in the store.
  void expect_blob(const Hash& name);

  // For the dashboard. None of these changes anything, even when a blob is lost.
  v1::JobList search_jobs(const Caller& caller, const ListQuery& query);
  v1::WorkerList search_workers(const ListQuery& query);
  v1::JobStatus status(JobId job);
  v1::JobOutline outline(JobId job);
  v1::TileSheet sheet(JobId job, int stage);
  Value settings(JobId job) { return Value::parse(table_.spec(job).settings()); }
  Blob find_blob(const Hash& name) { return store_.blobs().read_whole(name); }

  // Throws DamagedBlob, and stores nothing, unless the content matches its name.
  void put_blob(const Hash& name, BlobStream content);
  // The same in two steps, for a blob that its sender puts straight in the bucket. The first makes room for it.
  void expect_upload(const Hash& name, int64_t bytes);
  void note_upload(const Hash& name);
  // Hands the blob to `take`, as BlobStore::read_checked() does. Returns false if it is lost; it is then made again or
  // asked for. `job` is as in DownloadRequest.
  bool get_blob(const Hash& name, JobId job, const std::function<void(BlobStream&)>& take);

  // Never blocks.
  void post(WorkerEvent event);

 private:
  enum class Storing : uint8_t { kIdle, kUnderWay, kFailed };

  void run(const std::stop_token& stop);
  std::vector<WorkerEvent> collect(Clock::duration patience, const std::stop_token& stop);
  // If the action fails, scheduling stops for a moment and jobs say why.
  void write_or_pause(std::unique_lock<std::mutex>& lock, const std::function<void()>& action);
  void store_results(const std::stop_token& stop);
  // Empties the batch, once it is stored.
  void store_batch(ClaimedResults& batch, std::unique_lock<std::mutex>& lock);
  void tidy_store(const std::stop_token& stop);
  // Returns whether there may be more to do at once.
  bool schedule();
  // Both return how much they did.
  int look_ahead(int budget);
  int consult_store(int budget);
  void sync_table();
  void wake();

  JobTable& table_;
  ResultStore& store_;
  CoordinatorOptions options_;

  std::mutex inbox_mutex_;
  std::condition_variable_any inbox_filled_;
  std::vector<WorkerEvent> inbox_;
  bool woken_ = true;

  std::mutex mutex_;
  std::function<void(JobId)> end_listener_;
  Scheduler scheduler_;
  JobRegistry registry_;
  WorkerRoster roster_;
  WorkerSessions sessions_;
  Evictor evictor_;
  FarmFigures figures_;
  ClaimedResults claimed_;
  std::condition_variable_any claims_waiting_;
  Storing storing_ = Storing::kIdle;
  Clock::time_point next_write_;

  std::jthread thread_;
  std::jthread storing_thread_;
  std::jthread tidying_thread_;
};

}  // namespace kiln
