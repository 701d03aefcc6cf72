#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/scheduler/demand.h"
#include "server/scheduler/job_frames.h"
#include "server/scheduler/tally.h"
#include "server/scheduler/task_graph.h"
#include "server/scheduler/throughput.h"
#include "wire/limits.h"

// What the scheduler knows of jobs and workers.
namespace kiln {

using WorkerId = int64_t;
using FetcherId = int64_t;
// Since the scheduler began.
using FarmTime = std::chrono::duration<double>;

struct TaskId {
  JobId job = 0;
  int task = 0;

  auto operator<=>(const TaskId&) const = default;
};

// A worker's right to run one task, with the inputs that its name stands for.
struct Lease {
  TaskId id;
  Hash name;

  bool operator==(const Lease&) const = default;
};

struct JobTerms {
  int priority = 0;
  bool paused = false;
  bool exact = false;
  // Empty until the scheduler picks one for an exact job.
  std::string cpu_class;
  // What a worker needs to hold the job's scene, in bytes.
  int64_t memory = 0;
  int64_t input_bytes = 0;
  std::string owner;
  // The tags that its workers must have.
  std::vector<std::string> needs;
  // The jobs that it still waits for.
  std::set<JobId> after;
  // Frames that are not to be made.
  std::vector<int> left_out;
  // About how much of the coordinator's own memory it takes, in bytes.
  int64_t plan_bytes = 0;
};

// How much of the farm one person's jobs of one priority have.
struct OwnerShare {
  // It is kept up only during a dispatch.
  int64_t leases = 0;
  int64_t last_lease = 0;
};

struct ScheduledJob {
  struct Failure {
    int task = 0;
    std::string reason;
    bool bad_input = false;
  };
  struct Trouble {
    int errors = 0;
    // Grows each time that a worker dies holding the task.
    int strikes = 0;
    std::set<std::string> failed_on;
  };
  // A client that is attached, and writes the job's outputs as they come.
  struct Fetcher {
    // By stage: the outputs that it has not finished with.
    std::vector<bool> lacks;
    // The first that it has yet to receive.
    int awaited = 0;
  };

  ScheduledJob(JobId job_id, TaskGraph tasks, JobTerms job_terms);

  bool ended() const {
    return failure || (graph.unfinished() == abandoned_tasks && unchecked.empty() && terms.after.empty());
  }
  bool may_run() const {
    return !ended() && !terms.paused && wanted.empty() && unchecked.empty() && terms.after.empty();
  }
  bool has_begun() const { return last_lease != 0 || tally.has_run(); }
  // Null unless the job, or a part of it, has failed.
  const Failure* first_failure() const {
    if (failure) return &*failure;
    return partial_failures.empty() ? nullptr : &partial_failures.front();
  }
  bool needs(int task) const { return demand.needs(graph.place(task).stage); }
  // Any number may be asked about.
  bool has_output(int stage) const {
    return stage >= 0 && stage < std::ssize(graph.plan().stages) && graph.is_output(stage);
  }
  bool uses_scene(int task) const { return !graph.plan().stages[graph.place(task).stage].assets.empty(); }
  bool awaits_class() const { return terms.exact && terms.cpu_class.empty(); }
  // Whether workers have died with the task often enough that it should run alone.
  bool is_suspect(int task) const;
  // Whether its stage's tasks have proved to be.
  bool is_brief(int task) const;
  Hash name_of(int task) const { return graph.name(task, terms.cpu_class); }
  // Names the stage and the tile, for messages.
  std::string describe(int task) const;

  JobId id;
  // A job that is planned again gets a new one, as its stages' numbers then mean other things.
  int64_t plan_number = 0;
  TaskGraph graph;
  Tally tally;
  Demand demand;
  JobFrames frames;
  JobTerms terms;
  std::shared_ptr<OwnerShare> share;
  // Equal for jobs with the same assets. It is short because each lease compares it for every job.
  size_t scene;
  std::set<std::string> kernels;
  // It stops the whole job.
  std::optional<Failure> failure;
  // These stop only some frames, each of which has the index of its own.
  std::vector<Failure> partial_failures;
  std::map<int, size_t> failed_frames;
  // The unfinished tasks of the stages that have been given up.
  int abandoned_tasks = 0;
  // Input blobs that the store has lost.
  std::set<Hash> wanted;

  // A task that is taken from the graph is in exactly one of these three, unless it is abandoned.
  std::set<int> queued;
  std::map<int, std::vector<WorkerId>> holders;
  // With its name, since the job may have been planned afresh by the time that a result is stored.
  std::map<int, Hash> committing;

  // Tasks whose results the store has lost.
  std::set<int> lost;
  // By task. Every result of a needed stage is pinned, unless the stage is unchecked: it may then have been evicted.
  std::vector<bool> pinned;
  std::set<int> unchecked;
  // The size of its inputs and pinned results, whether or not other jobs share them.
  int64_t footprint = terms.input_bytes;
  // Output stages that some client has finished with.
  std::set<int> delivered;
  std::map<FetcherId, Fetcher> fetchers;
  // Whether the store has room for all the rest of it, and about how much its latest lease will add.
  bool fits = true;
  double task_bytes = 0;

  // The longest that a worker has taken to prepare its scene. Empty until a task that uses one has run.
  std::optional<FarmTime> setup;
  // Whether its first queued task does. It is kept up only during a dispatch.
  bool next_uses_scene = false;
  std::map<int, Trouble> troubles;
  // When it was last given a lease, counted in leases.
  int64_t last_lease = 0;
  // The worker that is being emptied to run a suspect task alone.
  WorkerId reserved_worker = 0;
};

struct ScheduledWorker {
  // A worker would run out of tasks that are far shorter than a round trip and a sync, so a slot holds several.
  static constexpr FarmTime kBriefTask{0.002};
  static constexpr int kBriefTasksInSlot = 8;

  struct Held {
    Lease lease;
    FarmTime granted{};
    // Set once a heartbeat shows the task running.
    std::optional<int64_t> checkpoints;
    FarmTime progressed{};
    bool alone = false;
    bool is_brief = false;
  };
  // The job whose scene it was last given, and since when.
  struct Turn {
    JobId job = 0;
    FarmTime began{};
  };

  bool has_scene(size_t scene) const { return std::ranges::find(scenes, scene) != scenes.end(); }
  bool has_free_slot() const {
    return std::ssize(leases) - brief_leases + brief_leases / kBriefTasksInSlot < profile.slots() &&
           std::ssize(leases) < limits::kWorkerSlots;
  }
  bool takes_work() const { return !draining && !drained && away.empty(); }

  v1::WorkerProfile profile;
  std::vector<Held> leases;
  int brief_leases = 0;
  // The latest few that it was given.
  std::vector<size_t> scenes;
  Turn turn;
  FarmTime heard{};
  // The first is the worker's own decision, on its way out. The second is an operator's, and can be undone.
  bool draining = false;
  bool drained = false;
  // As in WorkerNews.
  std::string away;
  std::string trouble;
  int64_t completed = 0;
  int64_t failed = 0;
  std::string last_failure;
  Throughput throughput;
};

}  // namespace kiln
