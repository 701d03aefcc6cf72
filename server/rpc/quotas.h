#pragma once

#include <array>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "server/caller.h"

namespace kiln {

// Bounds what each token has under way at once, so that none can take all the coordinator's threads or memory. Safe
// from several threads.
class Quotas : public std::enable_shared_from_this<Quotas> {
 public:
  enum class Resource : uint8_t {
    // These two take a thread each.
    kCalls,
    kTransfers,
    kStreams,
    // Of messages that are being worked on, or that wait to be sent.
    kBytes,
    // Jobs that are being planned.
    kPlans,
  };
  // Gives back what it stands for when its last copy ends.
  using Claim = std::shared_ptr<void>;

  static int64_t limit(Role role, Resource resource);
  // Throws DiskFull, which callers wait out, if the caller has too much already. For a plan it waits instead.
  Claim take(const Caller& caller, Resource resource, int64_t amount = 1);

 private:
  using Usage = std::array<int64_t, 5>;

  std::mutex mutex_;
  std::condition_variable freed_;
  std::map<std::string, Usage> usage_;
  Usage total_{};
};

}  // namespace kiln
