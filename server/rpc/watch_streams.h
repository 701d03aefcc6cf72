#pragma once

#include <array>
#include <set>

#include "server/rpc/farm_service.h"
#include "server/rpc/stream_loop.h"

namespace kiln {

// Serves every watch from one thread, so that no number of them keeps another call waiting. Each gets an update at
// once, then every so often, and at once when its job ends.
class WatchStreams {
 public:
  WatchStreams(FarmService& service, grpc::ServerCompletionQueue& queue, Coordinator& coordinator, Gate& gate);
  // Shut the server down first.
  ~WatchStreams();
  WatchStreams(const WatchStreams&) = delete;
  WatchStreams& operator=(const WatchStreams&) = delete;

 private:
  class Stream;

  void accept();
  void hurry(JobId job);

  FarmService& service_;
  Coordinator& coordinator_;
  Gate& gate_;
  // How many are open without tiles, and with them.
  std::array<int, 2> counts_{};
  // Guards the next member, and each stream's alarm. The coordinator must not be called while it is held.
  std::mutex mutex_;
  std::map<JobId, std::set<Stream*>> by_job_;
  StreamLoop loop_;
};

}  // namespace kiln
