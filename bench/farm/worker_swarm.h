#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <thread>
#include <vector>

#include "core/waiting.h"
#include "wire/join_file.h"

namespace grpc {
class CompletionQueue;
}

namespace kiln {

// Simulated workers, each with its own TLS connection and stream. They answer a lease at once, with a distinct result.
class WorkerSwarm {
 public:
  static constexpr size_t kResultBytes = 4096;

  WorkerSwarm(const JoinFile& join, int workers);
  ~WorkerSwarm();
  WorkerSwarm(const WorkerSwarm&) = delete;
  WorkerSwarm& operator=(const WorkerSwarm&) = delete;

  int joined() const { return joined_; }
  // Waits until that many leases have come in all, and returns when the latest did.
  Clock::time_point await_leases(int64_t count);

 private:
  class Member;

  void drive(const std::stop_token& stop);
  void count_lease();

  std::unique_ptr<grpc::CompletionQueue> queue_;
  std::vector<std::unique_ptr<Member>> members_;
  std::atomic<int> joined_ = 0;
  std::mutex mutex_;
  std::condition_variable leased_;
  int64_t leases_ = 0;
  Clock::time_point latest_lease_;
  std::jthread thread_;
};

}  // namespace kiln
