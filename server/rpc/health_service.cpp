#include "server/rpc/health_service.h"

#include <memory>

namespace kiln {
namespace {

// A HealthCheckResponse whose first field, the status, is 1.
constexpr const char* kServing = "\x08\x01";

class Answer : public grpc::ServerGenericBidiReactor {
 public:
  explicit Answer(const std::string& method) {
    // An open Watch would hold memory too. The protocol has its callers ask again when it ends.
    if (method == "/grpc.health.v1.Health/Check" || method == "/grpc.health.v1.Health/Watch") {
      StartWriteAndFinish(&reply_, {}, grpc::Status::OK);
    } else {
      Finish({grpc::UNIMPLEMENTED, "this coordinator has no such call"});
    }
  }

  void OnDone() override { delete this; }

 private:
  grpc::Slice bytes_{std::string(kServing)};
  grpc::ByteBuffer reply_{&bytes_, 1};
};

}  // namespace

grpc::ServerGenericBidiReactor* HealthService::CreateReactor(grpc::GenericCallbackServerContext* context) {
  return std::make_unique<Answer>(context->method()).release();
}

}  // namespace kiln
