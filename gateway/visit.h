#pragma once

#include <semaphore>

#include "client/session.h"
#include "gateway/sandbox.h"
#include "gateway/upload_store.h"

namespace kiln {

// What all the requests to one gateway share.
struct GatewayResources {
  static constexpr int kImportsAtOnce = 2;

  // The parent of every WorkFolder.
  std::filesystem::path work;
  std::string engine;
  int64_t upload_bytes = 0;
  SandboxLimits import_limits;
  LocalCache tiles;
  std::counting_semaphore<> imports{kImportsAtOnce};
};

// One request of an artist or an admin. Its connection has that person's token, and so no rights but theirs.
class Visit {
 public:
  Visit(GatewayResources& shared, std::shared_ptr<UploadStore> own_uploads, std::unique_ptr<Connection> connection,
        const std::stop_token& stop)
      : resources(shared),
        uploads(std::move(own_uploads)),
        connection_(std::move(connection)),
        blobs_(*connection_, shared.tiles, {}),
        session_{{*connection_, {.quiet = true}, stop}, blobs_, Home::at(shared.work)} {}

  const JobSession& session() const { return session_; }

  GatewayResources& resources;
  std::shared_ptr<UploadStore> uploads;

 private:
  std::unique_ptr<Connection> connection_;
  FarmBlobs blobs_;
  JobSession session_;
};

}  // namespace kiln
