#pragma once

#include <optional>

#include "server/dashboard/dashboard.h"
#include "server/rpc/http_server.h"
#include "server/rpc/rpc_server.h"
#include "server/store/durable_store.h"
#include "storage/files.h"

namespace kiln {

struct ServerAddresses {
  Address listen{"127.0.0.1", 7420};
  // What the join files say, if not the address listened on.
  std::optional<Address> advertise;
  std::optional<Address> http;
};

// What `kiln server` runs: a durable coordinator in a home, on the network.
class FarmServer {
 public:
  // The join files are written by the time that this returns.
  FarmServer(const Home& home, const ServerAddresses& addresses, CoordinatorOptions options);

 private:
  HttpReply answer(const HttpRequest& request);

  File lock_;
  JobTable jobs_;
  DurableStore store_;
  Identity identity_;
  Coordinator coordinator_;
  Dashboard dashboard_;
  RpcServer rpc_;
  std::optional<HttpServer> http_;
};

}  // namespace kiln
