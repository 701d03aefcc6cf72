#pragma once

#include "proto/dashboard.pb.h"
#include "server/jobs/job_registry.h"
#include "server/workers/worker_sessions.h"

// Pages of jobs and workers, for people to look through.
namespace kiln {

struct ListQuery {
  // Workers are matched by its text alone.
  v1::JobFilter filter;
  int offset = 0;
  int count = 0;
};

v1::JobList search_jobs(const JobRegistry& registry, const ListQuery& query);
v1::JobPage job_page(const JobRegistry& registry, const v1::PageRequest& request);

v1::WorkerList search_workers(const JobRegistry& registry, const Scheduler& scheduler, const WorkerSessions& sessions,
                              const ListQuery& query);
v1::WorkerPage worker_page(const Scheduler& scheduler, const WorkerSessions& sessions, const v1::PageRequest& request);

}  // namespace kiln
