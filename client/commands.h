#pragma once

#include "client/session.h"
#include "core/stage.h"
#include "job/job.h"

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
};

struct FetchRequest {
  // With none, the files go where the job's submission said.
  std::vector<std::filesystem::path> outputs;
  // Whether newer work is overwritten.
  bool force = false;
  bool no_compositor = false;
};

// Plans a job here, so that bad input fails before anything is sent. Throws InputError, with the file's name.
Plan plan_locally(const Job& job, const std::filesystem::path& file, int tile);

// `kiln render` and `kiln bake`.
void run_command(const JobSession& session, const RunRequest& request);
void check_command(const Console& console, const JobRequest& request);

void jobs_command(const Session& session);
void workers_command(const Session& session);
void watch_command(const JobSession& session, int64_t job);
void fetch_command(const JobSession& session, int64_t job, const FetchRequest& request);
// `kiln pause`, `resume`, `cancel`, `retry`, `remove` and `priority`, which alone reads the last argument.
void control_command(const Session& session, int64_t job, v1::ControlRequest::Action action, int priority);
// `kiln drain` and `kiln enable`.
void drain_command(const Session& session, int64_t worker, bool drained);

}  // namespace kiln
