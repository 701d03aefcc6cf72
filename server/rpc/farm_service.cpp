#include "server/rpc/farm_service.h"

#include "core/error.h"
#include "server/dashboard/dashboard.h"
#include "server/store/open_store.h"
#include "wire/messages.h"
#include "wire/rpc/chunks.h"

namespace kiln {
namespace {

using Resource = Quotas::Resource;

void require_blob_rights(const Caller& caller) {
  if (caller.role != Role::kWorker) caller.require(Role::kArtist, "send or fetch a job's files");
}

// `sizes` is empty, or has one for each blob.
std::vector<Hash> checked_names(const std::string& blobs, const google::protobuf::RepeatedField<int64_t>& sizes) {
  std::vector<Hash> names = unpack(blobs);
  if (names.size() > limits::kSignaturesAtOnce || (!sizes.empty() && sizes.size() != std::ssize(names)))
    throw InputError("a call may name at most {} blobs, each with its size or none with one",
                     limits::kSignaturesAtOnce);
  if (std::ranges::any_of(sizes, [](int64_t size) { return size < 0 || std::cmp_greater(size, limits::kBlobBytes); }))
    throw InputError("a mesh, image or tile may take at most {} GiB", limits::kBlobBytes >> 30);
  return names;
}

v1::UrlForm describe(const BucketPass& pass) {
  v1::UrlForm form;
  form.set_head(pass.head());
  form.set_read_tail(pass.read_tail());
  form.set_write_tail(pass.write_tail());
  form.set_id(static_cast<int64_t>(std::hash<std::string>()(form.head() + form.read_tail())));
  return form;
}

}  // namespace

bool FarmService::has_bucket() const { return parts_.store != nullptr && parts_.store->bucket != nullptr; }

Dashboard& FarmService::dashboard() const {
  if (parts_.dashboard == nullptr) throw Error("this coordinator has no dashboard");
  return *parts_.dashboard;
}

Users& FarmService::users(const Caller& caller) const {
  caller.require(Role::kAdmin, "manage users");
  if (parts_.identity == nullptr) throw Error("this coordinator has no users");
  return parts_.identity->users();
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

grpc::Status FarmService::Snapshot(Context* context, const v1::Nothing* request, v1::Nothing* /*reply*/) {
  return for_people(context, request, [&](const Caller& caller) {
    caller.require(Role::kAdmin, "back the farm up");
    if (!parts_.take_snapshot) throw Error("this coordinator has nothing to back up");
    parts_.take_snapshot();
    coordinator_.log().info("databases copied for a backup", {{"by", caller.name}});
  });
}

grpc::Status FarmService::Sign(Context* context, const v1::SignRequest* request, v1::Signatures* reply) {
  return gate_.guard_call(*context, Gate::Audience::kBoth, request->ByteSizeLong(), [&](const Caller& caller) {
    require_blob_rights(caller);
    if (!has_bucket()) return;
    const BucketPass pass = parts_.store->bucket->pass();
    for (int index = 0; const Hash& name : checked_names(request->blobs(), request->sizes())) {
      Hash signature;
      if (!request->sizes().empty()) {
        const int64_t size = request->sizes(index++);
        coordinator_.expect_upload(name, size);
        signature = pass.sign_write(name, size);
      } else if (parts_.store->store->is_large(name)) {
        signature = pass.sign_read(name);
      }
      reply->mutable_signatures()->append(signature.bytes());
    }
    if (v1::UrlForm form = describe(pass); form.id() != request->known_form()) *reply->mutable_form() = std::move(form);
  });
}

// A worker is trusted for a result, as it is for what that holds. Asking the bucket would double the traffic.
grpc::Status FarmService::Confirm(Context* context, const v1::StoredBlobs* request, v1::Nothing* /*reply*/) {
  return gate_.guard_call(*context, Gate::Audience::kBoth, request->ByteSizeLong(), [&](const Caller& caller) {
    require_blob_rights(caller);
    if (!has_bucket()) throw Unavailable("this coordinator has no bucket");
    S3Store& bucket = *parts_.store->bucket;
    const std::vector<Hash> names = checked_names(request->blobs(), request->sizes());
    const bool is_trusted = caller.role == Role::kWorker && request->sizes_size() == 1;
    constexpr size_t kChecksAtOnce = 8;
    for_each_at_once(names.size(), kChecksAtOnce, [&](size_t index) {
      const std::optional<int64_t> size = is_trusted ? request->sizes(0) : bucket.size(names[index]);
      if (!size) return;
      parts_.store->store->note_large({names[index], *size});
      coordinator_.note_upload(names[index]);
    });
  });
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
