#pragma once

#include <memory>
#include <optional>

#include "proto/farm.pb.h"
#include "server/dashboard/site.h"
#include "server/rpc/identity.h"

namespace kiln {

class Coordinator;
class DashboardApi;

// The coordinator's side of the dashboard. Safe from several threads.
class Dashboard {
 public:
  Dashboard(Coordinator& coordinator, const Identity& identity);
  ~Dashboard();

  // For browsers that come to the coordinator itself, once it listens for them.
  void serve_at(const Address& address);
  HttpReply answer(const HttpRequest& request) { return site_.answer(request); }

  // For clients, whose token has been checked.
  v1::Invitation invite(const Caller& caller);
  v1::WebReply browse(const Caller& caller, const v1::WebRequest& request);

 private:
  std::unique_ptr<DashboardApi> api_;
  Site site_;
  std::mutex mutex_;
  std::optional<Address> loopback_;
};

}  // namespace kiln
