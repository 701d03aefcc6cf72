#pragma once

#include <map>
#include <set>

#include "client/session.h"
#include "picture/delivery.h"

namespace kiln {

// Downloads a job's output tiles as they finish, and hands each complete output to a delivery. It tells the
// coordinator which are written, so that the store need not hold the whole job.
class Collector : private BlobSource {
 public:
  using OpenDelivery = std::function<std::unique_ptr<Delivery>(const v1::JobSpec&)>;

  Collector(const JobSession& session, int64_t job, OpenDelivery open)
      : session_(session), job_(job), open_(std::move(open)) {}

  // After it throws MissingBlob or Unavailable, feed it a new watch of the job.
  void take(const v1::JobUpdate& update);
  // For the request of each new watch.
  v1::Acknowledgement so_far() const;
  // Filled in by the last update of a job that is done.
  const std::vector<std::filesystem::path>& files() const { return files_; }
  std::vector<std::filesystem::path> kept() const {
    return delivery_ ? delivery_->kept() : std::vector<std::filesystem::path>();
  }
  std::vector<std::string> warnings() const { return delivery_ ? delivery_->warnings() : std::vector<std::string>(); }

 private:
  struct Assembly {
    Raster raster;
    int absent = 0;
    // Whether the delivery has been given these tiles.
    bool received = false;
    // The stage's outputs that the delivery may still read.
    std::set<OutputId> unfinished;
  };

  Blob get(const Hash& name) override;
  void begin(const v1::JobUpdate& update);
  void open(const v1::JobUpdate& update);
  // Returns the tiles that are new, by stage.
  std::map<int, std::vector<Hash>> place_tiles(const v1::TileList& tiles);
  void download(const std::vector<Hash>& blobs);
  void take_tiles(const Assembly& stage, const std::vector<Hash>& tiles);
  void take_drafts(const v1::JobUpdate& update);
  void deliver(Assembly& stage);
  void note_finished();
  void acknowledge();
  void finish();

  const JobSession& session_;
  int64_t job_;
  OpenDelivery open_;
  std::string layout_;
  std::map<int, Assembly> stages_;
  std::map<OutputId, int> stages_by_output_;
  std::unique_ptr<Delivery> delivery_;
  v1::Acknowledgement unsent_;
  bool has_news_ = false;
  Clock::time_point next_acknowledgement_;
  // An embedded farm remembers nothing, so this file tells the next run that frames of the job were written.
  std::filesystem::path begun_mark_;
  // Set once a tile has turned out to be damaged: each is then read before it is accepted.
  bool wary_ = false;
  std::vector<std::filesystem::path> files_;
};

}  // namespace kiln
