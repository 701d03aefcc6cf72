#pragma once

#include <optional>

#include "server/announcer.h"
#include "server/dashboard/dashboard.h"
#include "server/rpc/http_server.h"
#include "server/rpc/rpc_server.h"
#include "server/store/open_store.h"
#include "storage/files.h"

namespace kiln {

struct ServerSettings {
  Address listen{"127.0.0.1", 7420};
  // What the join files say, if not the address listened on.
  std::optional<Address> advertise;
  std::optional<Address> http;
  // As for OpenStore.
  std::string store;
  AnnouncerOptions announcer;
};

// What `kiln server` runs: a durable coordinator in a home, on the network.
class FarmServer {
 public:
  // The join files are written by the time that this returns.
  FarmServer(const Home& home, const ServerSettings& settings, CoordinatorOptions options, const std::stop_token& stop);

 private:
  HttpReply answer(const HttpRequest& request);
  void take_snapshot(const std::filesystem::path& folder);

  std::mutex snapshot_mutex_;
  File lock_;
  JobTable jobs_;
  OpenStore store_;
  Identity identity_;
  Coordinator coordinator_;
  Announcer announcer_;
  Dashboard dashboard_;
  RpcServer rpc_;
  std::optional<HttpServer> http_;
};

}  // namespace kiln
