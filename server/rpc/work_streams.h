#pragma once

#include "server/rpc/farm_service.h"
#include "server/rpc/stream_loop.h"

namespace kiln {

// Serves every worker's stream from one thread, and only passes messages to and from the coordinator. Shut the server
// down before destroying it.
class WorkStreams {
 public:
  WorkStreams(FarmService& service, grpc::ServerCompletionQueue& queue, Coordinator& coordinator, Gate& gate);

 private:
  class Stream;

  void accept();

  FarmService& service_;
  Coordinator& coordinator_;
  Gate& gate_;
  int64_t last_stream_ = 0;
  StreamLoop loop_;
};

}  // namespace kiln
