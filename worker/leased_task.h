#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>

#include "core/stage.h"
#include "proto/farm.pb.h"

namespace kiln {

// A stage as a worker knows it, shared by its tasks.
class LeasedStage {
 public:
  struct Source {
    Tiling tiling;
    Reach reach;
  };

  explicit LeasedStage(const v1::StageSpec& spec);

  // The first task of a stage with assets prepares its scene, and tasks that waited for it inside the kernel would
  // keep their threads from helping. So the first caller gets true at once, and the rest wait for open().
  bool enter(const std::stop_token& stop);
  void open();
  // The longest that one of its tasks has taken to reach its first checkpoint, by when it has prepared any scene.
  void note_setup(double seconds);
  double setup_seconds();

  std::string kernel;
  Value parameters;
  // Sorted.
  std::vector<Hash> assets;
  Tiling tiling;
  std::vector<Source> sources;

 private:
  std::mutex mutex_;
  std::condition_variable_any opened_;
  bool entered_ = false;
  double setup_seconds_ = 0;
  std::atomic<bool> open_;
};

struct LeasedTask {
  static constexpr int64_t kNotRunning = -1;

  v1::Lease lease;
  std::shared_ptr<LeasedStage> stage;
  // Counts the worker's leases.
  int64_t number = 0;
  std::stop_source cancel;
  // How many checkpoints the kernel has passed, while it runs.
  std::atomic<int64_t> checkpoints = kNotRunning;
  std::atomic<bool> begun = false;
};

}  // namespace kiln
