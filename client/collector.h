#pragma once

#include <map>

#include "client/session.h"
#include "picture/delivery.h"

namespace kiln {

// Downloads a job's output tiles as they finish, and hands each complete output to a delivery.
class Collector : private BlobSource {
 public:
  using OpenDelivery = std::function<std::unique_ptr<Delivery>(const v1::JobSpec&)>;

  Collector(const JobSession& session, int64_t job, OpenDelivery open)
      : session_(session), job_(job), open_(std::move(open)) {}

  // After it throws MissingBlob or Unavailable, feed it a new watch of the job.
  void take(const v1::JobUpdate& update);
  // Filled in by the last update of a job that is done.
  const std::vector<std::filesystem::path>& files() const { return files_; }
  std::vector<std::filesystem::path> kept() const {
    return delivery_ ? delivery_->kept() : std::vector<std::filesystem::path>();
  }

 private:
  struct Assembly {
    Raster raster;
    int absent = 0;
    std::vector<std::string> undelivered;
  };

  Blob get(const Hash& name) override;
  void begin(const v1::JobUpdate& update);
  void download(const std::vector<Hash>& blobs);
  void add_tiles(const v1::TileList& tiles);
  void deliver(bool finish);

  const JobSession& session_;
  int64_t job_;
  OpenDelivery open_;
  std::string layout_;
  std::map<int, Assembly> stages_;
  std::unique_ptr<Delivery> delivery_;
  // Set once a tile has turned out to be damaged: each is then read before it is accepted.
  bool wary_ = false;
  std::vector<std::filesystem::path> files_;
};

}  // namespace kiln
