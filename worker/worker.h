#pragma once

#include "worker/lease_table.h"
#include "worker/task_runner.h"

namespace kiln {

struct WorkerOptions {
  // Its name, run and slots are filled in if they are empty.
  v1::Hello hello;
  KernelRunner run_kernel;
  // Called after a minute with no task, to free what the kernels keep.
  std::function<void()> rest = [] {};
  std::optional<Seconds> exit_when_idle;
  // Says why it should take no tasks now, if it should not. It is asked at least once a second.
  std::function<std::string()> away = [] { return ""; };
  Log log;
};

// Runs a coordinator's tasks, and reconnects to it for as long as it takes.
class Worker {
 public:
  Worker(Connection& connection, FarmBlobs& blobs, WorkerOptions options);

  // Returns when stopped, drained or idle for long enough. Throws Error if the coordinator refuses this worker.
  void run(const std::stop_token& stop);
  // Makes run() return once the tasks that have begun are stored. Safe from any thread.
  void drain();

 private:
  [[noreturn]] void converse(const std::stop_token& stop);
  void send_news(WorkCall& call, const std::stop_token& stop);
  void check_away();
  bool is_finished();

  Connection& connection_;
  FarmBlobs& blobs_;
  WorkerOptions options_;
  std::atomic<bool> draining_ = false;
  std::string away_;
  bool joined_ = false;
  bool rested_ = true;
  Clock::time_point trimmed_;
  TaskRunner runner_;
  LeaseTable table_;
};

}  // namespace kiln
