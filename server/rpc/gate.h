#pragma once

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <functional>
#include <initializer_list>

#include "server/rpc/identity.h"

namespace kiln {

class Listener;

// Decides who may make a call.
class Gate {
 public:
  // Null admits everyone, and is only for a server that listens on no port. The listener is told to trust
  // the connections of those who are admitted.
  explicit Gate(const Identity* identity, Listener* listener = nullptr) : identity_(identity), listener_(listener) {}

  grpc::Status admit(const grpc::ServerContext& context, std::initializer_list<Role> roles) const;
  // Runs `action` if the caller is admitted, and turns what it throws into a status.
  grpc::Status guard(const grpc::ServerContext& context, std::initializer_list<Role> roles,
                     const std::function<void()>& action) const;
  // Turns away callers with neither token before their messages are read, whatever they call but the health check.
  std::shared_ptr<grpc::AuthMetadataProcessor> doorman() const;

 private:
  class Doorman;

  grpc::Status admit(std::string_view token, std::initializer_list<Role> roles) const;

  const Identity* identity_;
  Listener* listener_;
};

}  // namespace kiln
