#include "server/rpc/farm_service.h"

#include "core/error.h"
#include "wire/messages.h"
#include "wire/rpc/chunks.h"

namespace kiln {

Dashboard& FarmService::dashboard() const {
  if (dashboard_ == nullptr) throw Error("this coordinator has no dashboard");
  return *dashboard_;
}

// Streams pass the gate again at each step, so that a rotated token ends them.

grpc::Status FarmService::Watch(grpc::ServerContext* context, const v1::WatchRequest* request,
                                grpc::ServerWriter<v1::JobUpdate>* stream) {
  WatchCursor cursor;
  for (v1::JobUpdate update; !update.has_report();) {
    grpc::Status status =
        gate_.guard(*context, {Role::kClient}, [&] { update = coordinator_.watch(*request, cursor); });
    if (!status.ok()) return status;
    if (!stream->Write(update)) return grpc::Status::CANCELLED;
  }
  return grpc::Status::OK;
}

grpc::Status FarmService::Upload(grpc::ServerContext* context, grpc::ServerReader<v1::BlobChunk>* stream,
                                 v1::UploadReply* /*reply*/) {
  grpc::Status status;
  for (bool more = true; more && status.ok();) {
    status = gate_.guard(*context, {Role::kClient, Role::kWorker}, [&] {
      const auto blob = read_chunks(*stream);
      more = blob.has_value();
      if (blob && blob->second) coordinator_.put_blob(blob->first, *blob->second);
    });
  }
  return status;
}

grpc::Status FarmService::Download(grpc::ServerContext* context, const v1::DownloadRequest* request,
                                   grpc::ServerWriter<v1::BlobChunk>* stream) {
  bool open = true;
  const grpc::Status status = gate_.guard(*context, {Role::kClient, Role::kWorker}, [&] {
    // Only a client may make a job run again.
    const JobId job = request->job() != 0 && gate_.admit(*context, {Role::kClient}).ok() ? request->job() : 0;
    for (const Hash& name : unpack(request->blobs())) {
      open = open && write_chunks(*stream, name, coordinator_.get_blob(name, job));
    }
  });
  return open ? status : grpc::Status::CANCELLED;
}

}  // namespace kiln
