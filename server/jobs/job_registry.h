#pragma once

#include <unordered_set>

#include "server/jobs/job_pins.h"
#include "server/jobs/job_table.h"
#include "server/scheduler/scheduler.h"
#include "wire/log.h"

namespace kiln {

// Turns a job's settings and tile size into its plan. Throws InputError.
using Planner = std::function<Plan(const Value& settings, int tile)>;

// Throws InputError if the plan has a kernel that every one of these workers was built without.
void require_kernels(const Plan& plan, const std::vector<const v1::WorkerProfile*>& workers);

// How much of a job a watcher has seen.
struct WatchCursor {
  int starts = -1;
  int tiles = 0;
  // Set if the watcher takes the tiles of a job that has not ended.
  FetcherId fetcher = 0;
  // Set with the last update.
  bool ended = false;
};

// A job's life from submission to removal. Each change is written before the scheduler hears of it, and the caller
// syncs the table.
class JobRegistry {
 public:
  // Resumes the table's unfinished jobs.
  JobRegistry(JobTable& table, ResultStore& store, Scheduler& scheduler, Planner planner, EngineVersion engine,
              Log log);

  struct Planned {
    TaskGraph graph;
    std::string kind;
  };
  // Checks and plans a submission. It alone is safe to call while another thread uses this object.
  Planned plan(const v1::JobSpec& spec) const;
  JobId add(const v1::JobSpec& spec, Planned planned);

  // These throw InputError if there is no such job.
  v1::JobStatus status(JobId id) const;
  v1::JobUpdate update(const v1::WatchRequest& request, WatchCursor& cursor);
  void control(const v1::ControlRequest& request);
  v1::JobOutline outline(JobId id);
  v1::TileSheet sheet(JobId id, int stage);

  // As status() gives it, at far less cost.
  v1::JobState state_of(const v1::JobStatus& stored) const;
  v1::JobPage page(JobId after) const;
  // If this blob is an output tile of a job that is done, the job runs again for the next client that fetches it.
  void note_loss(JobId id, const Hash& lost);
  // Records some of the jobs that have ended, and returns them.
  std::vector<JobId> settle();
  // Whether it is an input or a finished tile of a failed job, and so worth keeping for a retry.
  bool is_of_failed_job(const Hash& blob);
  const std::map<JobId, v1::JobStatus>& stored_statuses() const { return statuses_; }

 private:
  TaskGraph make_graph(const v1::JobSpec& spec, const Value& settings) const;
  void resume(v1::JobStatus status);
  void restart(JobId id);
  void start(const v1::JobStatus& status, TaskGraph graph, bool exact);
  void take_over(v1::JobStatus& status) const;
  void end(JobId id, v1::JobState state);
  void save(const v1::JobStatus& status);

  // job_fetching.cpp
  void attach(const v1::WatchRequest& request, WatchCursor& cursor);
  // Fills in the status, the spec and the outputs.
  void introduce(JobId id, v1::JobUpdate& update);
  void acknowledge(JobId id, const v1::Acknowledgement& news);
  void record_deliveries(JobId id);

  JobTable& table_;
  Scheduler& scheduler_;
  Planner planner_;
  EngineVersion engine_;
  Log log_;
  JobPins pins_;
  std::map<JobId, v1::JobStatus> statuses_;
  // Jobs that are done, and have been found to lack a tile.
  std::set<JobId> incomplete_;
  // Empty until it is next needed.
  std::optional<std::unordered_set<Hash>> failed_blobs_;
};

}  // namespace kiln
