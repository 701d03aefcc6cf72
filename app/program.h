#pragma once

#include "server/jobs/job_registry.h"
#include "worker/worker.h"

namespace kiln {

// What makes and runs plans.
struct Machinery {
  EngineVersion engine;
  Planner planner;
  std::function<WorkerOptions(int threads)> worker_options;
};

// The whole of the kiln command. Returns its exit status.
int run_program(int count, char** words, const Machinery& machinery);

}  // namespace kiln
