#include "server/rpc/farm_service.h"

#include "core/error.h"
#include "server/dashboard/dashboard.h"
#include "wire/messages.h"
#include "wire/rpc/chunks.h"

namespace kiln {
namespace {

using Resource = Quotas::Resource;

void require_blob_rights(const Caller& caller) {
  if (caller.role != Role::kWorker) caller.require(Role::kArtist, "send or fetch a job's files");
}

}  // namespace

Dashboard& FarmService::dashboard() const {
  if (dashboard_ == nullptr) throw Error("this coordinator has no dashboard");
  return *dashboard_;
}

Users& FarmService::users(const Caller& caller) const {
  caller.require(Role::kAdmin, "manage users");
  if (identity_ == nullptr) throw Error("this coordinator has no users");
  return identity_->users();
}

grpc::Status FarmService::WhoAmI(Context* context, const v1::Nothing* request, v1::User* reply) {
  return for_people(context, request, [&](const Caller& caller) {
    reply->set_name(caller.name);
    reply->set_role(role_name(caller.role));
  });
}

grpc::Status FarmService::ListJobs(Context* context, const v1::PageRequest* request, v1::JobPage* reply) {
  return for_people(context, request, [&](const Caller& caller) { *reply = coordinator_.jobs(caller, *request); });
}

grpc::Status FarmService::ListWorkers(Context* context, const v1::PageRequest* request, v1::WorkerPage* reply) {
  return for_people(context, request, [&](const Caller&) { *reply = coordinator_.workers(*request); });
}

grpc::Status FarmService::Invite(Context* context, const v1::InvitationRequest* request, v1::Invitation* reply) {
  return for_people(context, request, [&](const Caller& caller) { *reply = dashboard().invite(caller); });
}

grpc::Status FarmService::Browse(Context* context, const v1::WebRequest* request, v1::WebReply* reply) {
  return for_people(context, request, [&](const Caller& caller) { *reply = dashboard().browse(caller, *request); });
}

grpc::Status FarmService::Submit(Context* context, const v1::JobSpec* request, v1::SubmitReply* reply) {
  return for_people(context, request, [&](const Caller& caller) {
    const Quotas::Claim plan = gate_.claim(caller, Resource::kPlans);
    *reply = coordinator_.submit(caller, *request);
  });
}

grpc::Status FarmService::Control(Context* context, const v1::ControlRequest* request, v1::JobStatus* reply) {
  return for_people(context, request, [&](const Caller& caller) { *reply = coordinator_.control(caller, *request); });
}

grpc::Status FarmService::Drain(Context* context, const v1::DrainRequest* request, v1::WorkerStatus* reply) {
  return for_people(context, request, [&](const Caller& caller) { *reply = coordinator_.drain(caller, *request); });
}

grpc::Status FarmService::AddUser(Context* context, const v1::User* request, v1::User* reply) {
  return for_people(context, request, [&](const Caller& caller) {
    *reply = users(caller).add(*request);
    coordinator_.log().info("user added", {{"user", reply->name()}, {"role", reply->role()}, {"by", caller.name}});
  });
}

grpc::Status FarmService::RemoveUser(Context* context, const v1::User* request, v1::User* reply) {
  return for_people(context, request, [&](const Caller& caller) {
    *reply = users(caller).remove(request->name());
    coordinator_.log().info("user removed", {{"user", reply->name()}, {"by", caller.name}});
  });
}

grpc::Status FarmService::ListUsers(Context* context, const v1::Nothing* request, v1::UserList* reply) {
  return for_people(context, request, [&](const Caller& caller) { *reply = users(caller).list(); });
}

// It passes the gate again for each blob, before and after waiting for it, so that a token that is withdrawn ends it.
grpc::Status FarmService::Upload(Context* context, grpc::ServerReader<v1::BlobChunk>* stream,
                                 v1::UploadReply* /*reply*/) {
  Quotas::Claim transfer;
  std::optional<ArrivingBlob> blob;
  Status status = gate_.guard(*context, Gate::Audience::kBoth, [&](const Caller& caller) {
    require_blob_rights(caller);
    transfer = gate_.claim(caller, Resource::kTransfers);
    blob = read_chunks(*stream);
  });
  while (status.ok() && blob) {
    status = gate_.guard(*context, Gate::Audience::kBoth, [&](const Caller&) {
      if (blob->content) coordinator_.put_blob(blob->name, *std::move(blob->content));
      blob = read_chunks(*stream);
    });
  }
  return status;
}

grpc::Status FarmService::Download(Context* context, const v1::DownloadRequest* request,
                                   grpc::ServerWriter<v1::BlobChunk>* stream) {
  std::vector<Quotas::Claim> claims;
  std::vector<Hash> names;
  Status status = gate_.guard(*context, Gate::Audience::kBoth, [&](const Caller& caller) {
    require_blob_rights(caller);
    claims = {gate_.claim(caller, Resource::kTransfers),
              gate_.claim(caller, Resource::kBytes, request->ByteSizeLong())};
    names = unpack(request->blobs());
  });
  bool open = true;
  for (auto name = names.begin(); name != names.end() && open && status.ok(); ++name) {
    status = gate_.guard(*context, Gate::Audience::kBoth, [&](const Caller& caller) {
      // Only a client may make a job run again.
      const JobId job = caller.role == Role::kWorker ? 0 : request->job();
      const auto send = [&](BlobStream& content) { open = write_chunks(*stream, *name, content); };
      if (!coordinator_.get_blob(*name, job, send) && open) open = write_missing(*stream, *name);
    });
  }
  return open ? status : Status::CANCELLED;
}

}  // namespace kiln
