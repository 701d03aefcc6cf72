#include "server/rpc/farm_service.h"

#include "core/at_exit.h"
#include "core/error.h"
#include "wire/limits.h"
#include "wire/messages.h"
#include "wire/rpc/chunks.h"

namespace kiln {

Dashboard& FarmService::dashboard() const {
  if (dashboard_ == nullptr) throw Error("this coordinator has no dashboard");
  return *dashboard_;
}

grpc::Status FarmService::transfer(const std::function<grpc::Status()>& action) {
  const AtExit leave([&] { --transfers_; });
  if (++transfers_ > limits::kTransfers)
    return {grpc::RESOURCE_EXHAUSTED, "too many uploads and downloads are under way"};
  return action();
}

// It passes the gate again for each blob, so that a rotated token ends it.
grpc::Status FarmService::Upload(grpc::ServerContext* context, grpc::ServerReader<v1::BlobChunk>* stream,
                                 v1::UploadReply* /*reply*/) {
  return transfer([&] {
    grpc::Status status;
    for (bool more = true; more && status.ok();) {
      status = gate_.guard(*context, {Role::kClient, Role::kWorker}, [&] {
        std::optional<ArrivingBlob> blob = read_chunks(*stream);
        more = blob.has_value();
        if (blob && blob->content) coordinator_.put_blob(blob->name, *std::move(blob->content));
      });
    }
    return status;
  });
}

grpc::Status FarmService::Download(grpc::ServerContext* context, const v1::DownloadRequest* request,
                                   grpc::ServerWriter<v1::BlobChunk>* stream) {
  return transfer([&] {
    bool open = true;
    const grpc::Status status = gate_.guard(*context, {Role::kClient, Role::kWorker}, [&] {
      // Only a client may make a job run again.
      const JobId job = request->job() != 0 && gate_.admit(*context, {Role::kClient}).ok() ? request->job() : 0;
      for (const Hash& name : unpack(request->blobs())) {
        const auto send = [&](BlobStream& content) { open = write_chunks(*stream, name, content); };
        if (open && !coordinator_.get_blob(name, job, send)) open = write_missing(*stream, name);
      }
    });
    return open ? status : grpc::Status::CANCELLED;
  });
}

}  // namespace kiln
