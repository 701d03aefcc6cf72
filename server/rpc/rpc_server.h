#pragma once

#include <memory>

#include "server/coordinator.h"
#include "server/rpc/identity.h"
#include "wire/join_file.h"

namespace grpc {
class Channel;
}

namespace kiln {

class Dashboard;
struct OpenStore;

// What a farm's RPCs need beside its coordinator. A farm inside a client has none of it.
struct FarmParts {
  Dashboard* dashboard = nullptr;
  Identity* identity = nullptr;
  OpenStore* store = nullptr;
  std::function<void()> take_snapshot;
};

// Serves a coordinator's RPCs until it is destroyed.
class RpcServer {
 public:
  // Over TLS, to those who have a token. Throws Error if the address is taken.
  RpcServer(Coordinator& coordinator, const FarmParts& parts, const Address& address);
  // To this process alone, through channel().
  explicit RpcServer(Coordinator& coordinator);
  ~RpcServer();

  // The port that the system chose, if the address had port 0.
  int port() const;
  std::shared_ptr<grpc::Channel> channel() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln
