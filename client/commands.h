#pragma once

#include "client/session.h"
#include "core/stage.h"
#include "job/job.h"
#include "wire/log.h"

namespace kiln {

struct RunRequest {
  JobRequest job;
  // Whether the command was `bake`, which takes terrain jobs and no others.
  bool bake = false;
  // The engine that a terrain is for, if not the job's own.
  std::string preset;
  std::vector<std::filesystem::path> outputs;
  int tile = 0;
  int priority = 0;
  bool exact = false;
  bool detach = false;
  std::string engine;
  // As in JobSpec.
  std::string title;
  std::vector<std::string> needs;
  std::vector<int64_t> after;
};

struct FetchRequest {
  // With none, the files go where the job's submission said.
  std::vector<std::filesystem::path> outputs;
  // Whether newer work is overwritten.
  bool force = false;
  bool no_compositor = false;
  // With none, all of them.
  std::vector<int> frames;
};

// Plans a job here, so that bad input fails before anything is sent. Throws InputError, with the file's name.
Plan plan_locally(const Job& job, const std::filesystem::path& file, int tile);

// The steps of run_command(), which loads the job between the first two.
JobRequest job_to_load(const RunRequest& request);
v1::JobSpec make_spec(const Job& job, const RunRequest& request);
// Uploads the blobs that the farm lacks, and returns the job's id.
int64_t submit_job(const JobSession& session, const v1::JobSpec& spec);

// `kiln render` and `kiln bake`.
void run_command(const JobSession& session, const RunRequest& request);
void check_command(const Console& console, const JobRequest& request);

// `mine` narrows the filter to the caller's own jobs.
void jobs_command(const Session& session, v1::JobFilter filter, bool mine);
// The table always has the workers that were lost, and JSON only if `with_lost` is set.
void workers_command(const Session& session, bool with_lost);
void watch_command(const JobSession& session, int64_t job);
void fetch_command(const JobSession& session, int64_t job, const FetchRequest& request);
// `kiln fetch --follow`, which returns only by throwing. The folder may be empty.
void deliver_command(const JobSession& session, const std::filesystem::path& folder, const Log& log);
// `kiln pause`, `resume`, `cancel`, `retry`, `remove` and `priority`.
void control_command(const Session& session, const v1::ControlRequest& request);
// `kiln drain`, `enable` and `forget`.
void drain_command(const Session& session, const v1::DrainRequest& request);

void add_user_command(const Session& session, const std::string& name, const std::string& role,
                      const std::filesystem::path& join_file);
void remove_user_command(const Session& session, const std::string& name);
void list_users_command(const Session& session);

}  // namespace kiln
