#pragma once

#include <grpcpp/generic/async_generic_service.h>

namespace kiln {

// Answers grpc.health.v1.Health with SERVING, whatever service is asked about, and any other call that reaches it with
// UNIMPLEMENTED.
//
// It never reads the request. Health checks need no token, and gRPC 1.51 takes in a whole message, of up to 4 GiB,
// before it compares it with the limit: its own health service would let anyone fill the coordinator's memory.
class HealthService : public grpc::CallbackGenericService {
 public:
  grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext* context) override;
};

}  // namespace kiln
