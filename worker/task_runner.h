#pragma once

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <future>
#include <map>

#include "wire/log.h"
#include "wire/rpc/farm_blobs.h"
#include "worker/leased_task.h"
#include "worker/whole_inputs.h"

namespace kiln {

using KernelRunner = std::function<Image(const std::string& kernel, const KernelCall& call)>;

// Takes a task from its lease to its result. Transfers happen on the caller's thread and kernels on a fixed number of
// others, so several callers keep those busy.
class TaskRunner {
 public:
  TaskRunner(FarmBlobs& blobs, KernelRunner run_kernel, int threads, Log log);

  // A failure comes back as the result's fault.
  v1::Result run(LeasedTask& task);
  // Frees what is kept for the tasks to come.
  void rest();

 private:
  class Assets;
  struct Tile {
    Hash name;
    Blob blob;
    double seconds = 0;
    bool is_cheap = false;
    // The part of its time for which it waited for its scene.
    double setup_seconds = 0;
  };

  void fetch_and_compute(LeasedTask& task, v1::Result& result);
  Tile compute_in_arena(LeasedTask& task);
  void compute_oldest();
  Tile compute(LeasedTask& task);
  WholeInputs::Images inputs_of(const LeasedTask& task, const Rect& tile);
  std::vector<Image> assemble_inputs(const LeasedTask& task, const Rect& tile);
  Blob get(const Hash& name, const LeasedTask& task);
  // Waits out an absent coordinator or a full disk.
  void persist(const LeasedTask& task, const std::function<void()>& transfer);

  FarmBlobs& blobs_;
  KernelRunner run_kernel_;
  Log log_;
  WholeInputs whole_inputs_;
  // The tasks that wait for a thread, by number.
  std::mutex waiting_mutex_;
  std::map<int64_t, std::packaged_task<Tile()>> waiting_;
  tbb::global_control parallelism_;
  tbb::task_arena arena_;
  std::atomic<bool> disk_full_ = false;
};

}  // namespace kiln
