#pragma once

#include <string>

#include "proto/dashboard.pb.h"
#include "server/jobs/job_registry.h"

// Pages of jobs and workers, for people to look through.
namespace kiln {

struct ListQuery {
  // Part of a name, in either case, or a whole id.
  std::string text;
  // A state's name, or empty for all.
  std::string state;
  int offset = 0;
  int count = 0;
};

v1::JobList search_jobs(const JobRegistry& registry, const Scheduler& scheduler, const ListQuery& query);
v1::WorkerList search_workers(const JobRegistry& registry, const Scheduler& scheduler, const ListQuery& query);

// Throws InputError if there is no such worker.
v1::WorkerStatus worker_status(const Scheduler& scheduler, WorkerId id);
v1::WorkerPage worker_page(const Scheduler& scheduler, WorkerId after);

}  // namespace kiln
