#pragma once

#include <atomic>

#include "proto/farm_service.grpc.pb.h"
#include "server/coordinator.h"
#include "server/dashboard/dashboard.h"
#include "server/rpc/gate.h"

namespace kiln {

// WorkStreams serves Work, and WatchStreams serves Watch. Any other call takes a thread while it lasts.
class FarmService : public v1::Farm::WithAsyncMethod_Watch<v1::Farm::WithAsyncMethod_Work<v1::Farm::Service>> {
 public:
  // A farm inside a client has no dashboard.
  FarmService(Coordinator& coordinator, Dashboard* dashboard, Gate gate)
      : coordinator_(coordinator), dashboard_(dashboard), gate_(gate) {}

  grpc::Status Submit(grpc::ServerContext* context, const v1::JobSpec* spec, v1::SubmitReply* reply) override {
    return gate_.guard(*context, {Role::kClient}, [&] { *reply = coordinator_.submit(*spec); });
  }
  grpc::Status Control(grpc::ServerContext* context, const v1::ControlRequest* request, v1::JobStatus* reply) override {
    return gate_.guard(*context, {Role::kClient}, [&] { *reply = coordinator_.control(*request); });
  }
  grpc::Status ListJobs(grpc::ServerContext* context, const v1::PageRequest* request, v1::JobPage* page) override {
    return gate_.guard(*context, {Role::kClient}, [&] { *page = coordinator_.jobs(request->after()); });
  }
  grpc::Status ListWorkers(grpc::ServerContext* context, const v1::PageRequest* request,
                           v1::WorkerPage* page) override {
    return gate_.guard(*context, {Role::kClient}, [&] { *page = coordinator_.workers(request->after()); });
  }
  grpc::Status Drain(grpc::ServerContext* context, const v1::DrainRequest* request, v1::WorkerStatus* reply) override {
    return gate_.guard(*context, {Role::kClient}, [&] { *reply = coordinator_.drain(*request); });
  }
  grpc::Status Invite(grpc::ServerContext* context, const v1::InvitationRequest*, v1::Invitation* reply) override {
    return gate_.guard(*context, {Role::kClient}, [&] { *reply = dashboard().invite(); });
  }
  grpc::Status Browse(grpc::ServerContext* context, const v1::WebRequest* request, v1::WebReply* reply) override {
    return gate_.guard(*context, {Role::kClient}, [&] { *reply = dashboard().browse(*request); });
  }
  grpc::Status Upload(grpc::ServerContext* context, grpc::ServerReader<v1::BlobChunk>* stream,
                      v1::UploadReply* reply) override;
  grpc::Status Download(grpc::ServerContext* context, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::BlobChunk>* stream) override;

 private:
  Dashboard& dashboard() const;
  // Runs an upload or download, unless so many are under way that other calls might find no thread.
  grpc::Status transfer(const std::function<grpc::Status()>& action);

  Coordinator& coordinator_;
  Dashboard* dashboard_;
  Gate gate_;
  std::atomic<int> transfers_ = 0;
};

}  // namespace kiln
