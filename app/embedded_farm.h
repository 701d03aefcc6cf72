#pragma once

#include "server/rpc/rpc_server.h"
#include "server/store/cache_store.h"
#include "storage/home.h"
#include "worker/worker.h"

namespace kiln {

// A coordinator and one worker inside this process. They and the client all work straight from one cache.
class EmbeddedFarm {
 public:
  EmbeddedFarm(LocalCache& cache, const Home& home, CoordinatorOptions coordinator, WorkerOptions worker)
      : store_(cache, home.cache, coordinator.store_cap),
        coordinator_(jobs_, store_, for_worker(std::move(coordinator), worker.hello.profile())),
        server_(coordinator_),
        connection_(server_.channel()),
        blobs_(connection_, cache, {.announce = [this](const Hash& name) { coordinator_.expect_blob(name); }}),
        worker_(connection_, blobs_, std::move(worker)),
        thread_([this](const std::stop_token& stop) { worker_.run(stop); }) {}

  Coordinator& coordinator() { return coordinator_; }
  Connection& connection() { return connection_; }
  FarmBlobs& blobs() { return blobs_; }

 private:
  // A job may be submitted before the worker has joined, and must not then wait for a worker that will never come.
  static CoordinatorOptions for_worker(CoordinatorOptions options, const v1::WorkerProfile& worker) {
    options.planner = [planner = options.planner, worker](const Value& settings, int tile) {
      Plan plan = planner(settings, tile);
      require_kernels(plan, {&worker});
      return plan;
    };
    return options;
  }

  JobTable jobs_{""};
  CacheStore store_;
  Coordinator coordinator_;
  RpcServer server_;
  Connection connection_;
  FarmBlobs blobs_;
  Worker worker_;
  std::jthread thread_;
};

}  // namespace kiln
