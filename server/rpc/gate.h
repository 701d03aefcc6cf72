#pragma once

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_interceptor.h>
#include <grpcpp/support/status.h>

#include <functional>
#include <unordered_map>

#include "server/rpc/identity.h"
#include "server/rpc/quotas.h"
#include "wire/log.h"

namespace kiln {

class Listener;

// Decides who may make a call, and how many at once. Safe from several threads.
class Gate {
 public:
  // Whom a call is for. Any further rights are checked where the work is done.
  enum class Audience : uint8_t { kPeople, kWorkers, kBoth };
  using Action = std::function<void(const Caller&)>;

  // With no identity everyone is an admin, which is only for a server that listens on no port. The listener is told to
  // trust the connections of those who are admitted.
  Gate(const Identity* identity, Listener* listener, Log log)
      : identity_(identity), listener_(listener), log_(std::move(log)) {}

  // Runs `action` if the caller is admitted, and turns what it throws into a status.
  grpc::Status guard(const grpc::ServerContext& context, Audience audience, const Action& action) const;
  // The same for a call with one request and one reply. It counts against the caller until the reply has been taken.
  grpc::Status guard_call(const grpc::ServerContext& context, Audience audience, size_t request_bytes,
                          const Action& action);
  // Null if there are no quotas.
  Quotas::Claim claim(const Caller& caller, Quotas::Resource resource, size_t amount = 1) const;

  // Turns away callers with no known token before their messages are read, whatever they call but the health check.
  std::shared_ptr<grpc::AuthMetadataProcessor> doorman() const;
  // Tells this object when the calls of guard_call() end. The server must have it, if there is an identity.
  std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> call_watcher();

 private:
  class Doorman;
  class CallWatcher;

  Caller identify(std::string_view token) const;
  Caller admit(const grpc::ServerContext& context, Audience audience) const;

  const Identity* identity_;
  Listener* listener_;
  Log log_;
  std::shared_ptr<Quotas> quotas_ = std::make_shared<Quotas>();
  std::mutex mutex_;
  std::unordered_map<const grpc::ServerContextBase*, Quotas::Claim> calls_;
};

}  // namespace kiln
