#pragma once

#include <unordered_set>

#include "server/caller.h"
#include "server/jobs/job_pins.h"
#include "server/jobs/job_spec.h"
#include "server/jobs/job_table.h"
#include "server/jobs/reviser.h"
#include "server/scheduler/scheduler.h"
#include "wire/log.h"

namespace kiln {

// Turns a job's settings and tile size into its plan. Throws InputError.
using Planner = std::function<Plan(const Value& settings, int tile)>;

struct RegistryOptions {
  Planner planner;
  EngineVersion engine;
  Log log;
  // The coordinator's, of which no one's jobs may take more than a share.
  int64_t memory = INT64_MAX;
  // Whether a job that ends waits to be announced.
  bool announces = false;
  // Says why the store cannot be written, if it cannot.
  std::function<std::string()> store_trouble;
};

// How much of a job a watcher has seen.
struct WatchCursor {
  int starts = -1;
  int tiles = 0;
  size_t drafts = 0;
  // Set if the watcher takes the tiles of a job that has not ended.
  FetcherId fetcher = 0;
  // The output stages of the frames that it did not ask for, in rising order.
  std::vector<int> unwanted;
  // Set with the last update.
  bool ended = false;
};

// A job's life from submission to removal. Each change is written before the scheduler hears of it, and the caller
// syncs the table.
class JobRegistry {
 public:
  // Resumes the table's unfinished jobs.
  JobRegistry(JobTable& table, ResultStore& store, Scheduler& scheduler, RegistryOptions options);

  struct Planned {
    TaskGraph graph;
    Value settings;
  };
  // Checks and plans a submission. It alone is safe to call while another thread uses this object.
  Planned plan(const v1::JobSpec& spec) const;
  JobId add(const Caller& caller, const v1::JobSpec& spec, Planned planned);

  // These throw InputError if there is no such job.
  v1::JobStatus status(JobId id) const;
  v1::JobUpdate update(const Caller& caller, const v1::WatchRequest& request, WatchCursor& cursor);
  void control(const Caller& caller, const v1::ControlRequest& request);
  v1::JobOutline outline(JobId id);
  v1::TileSheet sheet(JobId id, int stage);

  // As status() gives it, at far less cost.
  v1::JobState state_of(const v1::JobStatus& stored) const;
  // If this blob is an output tile of a job that is done, the job runs again for the next client that fetches it.
  void note_loss(JobId id, const Hash& lost);
  // Records some of the jobs that have ended, and returns them.
  std::vector<JobId> settle();
  // Plans again the renders that should be. Returns whether there were any.
  bool revise_jobs();
  // Whether it is an input or a finished tile of a failed job, and so worth keeping for a retry.
  bool is_of_failed_job(const Hash& blob);
  // Jobs that have ended, oldest first, until they are marked. The second does nothing if the job has started since.
  const std::set<JobId>& unannounced() const { return unannounced_; }
  void mark_announced(const v1::JobStatus& announced);
  const std::map<JobId, v1::JobStatus>& stored_statuses() const { return statuses_; }

 private:
  TaskGraph make_graph(const v1::JobSpec& spec, const Value& settings) const;
  // With its revision.
  Planned plan_again(const v1::JobSpec& spec, const v1::JobStatus& status) const;
  // Empty unless something keeps the job from running.
  std::string obstacle(const ScheduledJob& job) const;
  // Fills in what the records of Kiln 0.2.0 lack.
  void complete_record(v1::JobStatus& status);
  void resume(v1::JobStatus status);
  void restart(const Caller& caller, JobId id, std::span<const int> left_out = {});
  void start(const v1::JobStatus& status, const v1::JobSpec& spec, Planned planned);
  void take_over(v1::JobStatus& status) const;
  void end(JobId id, v1::JobState state, std::string note = {});
  void save(const v1::JobStatus& status);

  // job_control.cpp
  // Throws Error if the job would give its owner, or the farm, more than it may have.
  void check_room(const Caller& caller, const std::string& owner, const v1::JobSpec& spec,
                  const TaskGraph& graph) const;
  void retry(const Caller& caller, const v1::ControlRequest& request);
  void remove(JobId id);

  // job_fetching.cpp
  void attach(const Caller& caller, const v1::WatchRequest& request, WatchCursor& cursor);
  google::protobuf::RepeatedPtrField<v1::Output> outputs_of(JobId id);
  void update_ended(const v1::WatchRequest& request, WatchCursor& cursor, v1::JobUpdate& update);
  // Fills in the status, the spec and the outputs.
  void introduce(JobId id, v1::JobUpdate& update);
  void acknowledge(JobId id, const v1::Acknowledgement& news);
  void record_deliveries(JobId id);

  // job_revising.cpp
  void start_reviser(const v1::JobStatus& status, const v1::JobSpec& spec, const Value& settings, TaskGraph& graph);
  bool is_stored(const Stage& stage, std::string_view cpu_class);
  void revise(JobId id, const Value& keys);

  JobTable& table_;
  ResultStore& store_;
  Scheduler& scheduler_;
  RegistryOptions options_;
  JobPins pins_;
  std::map<JobId, v1::JobStatus> statuses_;
  // By owner, what those take.
  std::map<std::string, int64_t> record_bytes_;
  // Jobs that have ended, and have been found to lack a tile.
  std::set<JobId> incomplete_;
  std::set<JobId> unannounced_;
  // Of the jobs whose first frames are not finished.
  std::map<JobId, Reviser> revisers_;
  // Empty until it is next needed.
  std::optional<std::unordered_set<Hash>> failed_blobs_;
};

}  // namespace kiln
