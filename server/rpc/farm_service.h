#pragma once

#include "proto/farm_service.grpc.pb.h"
#include "server/rpc/gate.h"
#include "server/rpc/rpc_server.h"

namespace kiln {

// WorkStreams serves Work, and WatchStreams serves Watch. Any other call takes a thread while it lasts.
class FarmService : public v1::Farm::WithAsyncMethod_Watch<v1::Farm::WithAsyncMethod_Work<v1::Farm::Service>> {
 public:
  FarmService(Coordinator& coordinator, FarmParts parts, Gate& gate)
      : coordinator_(coordinator), parts_(std::move(parts)), gate_(gate) {}

  bool has_bucket() const;

  using Context = grpc::ServerContext;
  using Status = grpc::Status;

  Status WhoAmI(Context* context, const v1::Nothing* request, v1::User* reply) override;
  Status ListJobs(Context* context, const v1::PageRequest* request, v1::JobPage* reply) override;
  Status ListWorkers(Context* context, const v1::PageRequest* request, v1::WorkerPage* reply) override;
  Status Invite(Context* context, const v1::InvitationRequest* request, v1::Invitation* reply) override;
  Status Browse(Context* context, const v1::WebRequest* request, v1::WebReply* reply) override;
  Status Submit(Context* context, const v1::JobSpec* request, v1::SubmitReply* reply) override;
  Status Control(Context* context, const v1::ControlRequest* request, v1::JobStatus* reply) override;
  Status Drain(Context* context, const v1::DrainRequest* request, v1::WorkerStatus* reply) override;
  Status AddUser(Context* context, const v1::User* request, v1::User* reply) override;
  Status RemoveUser(Context* context, const v1::User* request, v1::User* reply) override;
  Status ListUsers(Context* context, const v1::Nothing* request, v1::UserList* reply) override;
  Status Snapshot(Context* context, const v1::Nothing* request, v1::Nothing* reply) override;
  Status Sign(Context* context, const v1::SignRequest* request, v1::Signatures* reply) override;
  Status Confirm(Context* context, const v1::StoredBlobs* request, v1::Nothing* reply) override;
  Status Upload(Context* context, grpc::ServerReader<v1::BlobChunk>* stream, v1::UploadReply* reply) override;
  Status Download(Context* context, const v1::DownloadRequest* request,
                  grpc::ServerWriter<v1::BlobChunk>* stream) override;

 private:
  Status for_people(const Context* context, const google::protobuf::Message* request, const Gate::Action& action) {
    return gate_.guard_call(*context, Gate::Audience::kPeople, request->SpaceUsedLong(), action);
  }
  Dashboard& dashboard() const;
  Users& users(const Caller& caller) const;

  Coordinator& coordinator_;
  FarmParts parts_;
  Gate& gate_;
};

}  // namespace kiln
