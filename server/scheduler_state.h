#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/tally.h"
#include "server/task_graph.h"
#include "server/throughput.h"

// What the scheduler knows of jobs and workers.
namespace kiln {

using WorkerId = int64_t;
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

  ScheduledJob(TaskGraph tasks, JobTerms job_terms);

  bool ended() const { return failure || graph.all_done(); }
  bool may_run() const { return !ended() && !terms.paused && wanted.empty(); }
  bool awaits_class() const { return terms.exact && terms.cpu_class.empty(); }
  // Whether workers have died with the task often enough that it should run alone.
  bool is_suspect(int task) const;
  Hash name_of(int task) const { return graph.name(task, terms.cpu_class); }
  // Names the stage and the tile, for messages.
  std::string describe(int task) const;

  TaskGraph graph;
  Tally tally;
  JobTerms terms;
  // Equal for jobs with the same assets.
  Hash scene;
  std::set<std::string> kernels;
  std::optional<Failure> failure;
  // Input blobs that the store has lost.
  std::set<Hash> wanted;

  // A task that is taken from the graph is in exactly one of these three.
  std::set<int> queued;
  std::map<int, std::vector<WorkerId>> holders;
  std::set<int> committing;

  // Tasks whose results the store has lost.
  std::set<int> lost;
  std::map<int, Trouble> troubles;
  // When it was last given a lease, counted in leases.
  int64_t last_turn = 0;
  // The worker that is being emptied to run a suspect task alone.
  WorkerId reserved_worker = 0;
};

struct ScheduledWorker {
  struct Held {
    Lease lease;
    FarmTime granted{};
    // Set once a heartbeat shows the task running.
    std::optional<int64_t> checkpoints;
    FarmTime progressed{};
    bool alone = false;
  };
  struct Scene {
    Hash scene;
    FarmTime loaded{};
  };

  const Scene* find_scene(const Hash& scene) const;
  bool takes_work() const { return !draining && !drained; }

  v1::WorkerProfile profile;
  std::vector<Held> leases;
  // The latest few that it was given.
  std::vector<Scene> scenes;
  FarmTime heard{};
  // The first is the worker's own decision, on its way out. The second is an operator's, and can be undone.
  bool draining = false;
  bool drained = false;
  int64_t completed = 0;
  int64_t failed = 0;
  std::string last_failure;
  Throughput throughput;
};

}  // namespace kiln
