#pragma once

#include <atomic>
#include <span>

#include "proto/farm.pb.h"
#include "storage/home.h"
#include "storage/s3_store.h"

namespace kiln {

// Moves blobs straight to and from a farm's bucket, with URLs that its coordinator signs. Safe from several threads.
class BucketTransfers {
 public:
  // The coordinator's RPCs.
  using Sign = std::function<v1::Signatures(const v1::SignRequest&)>;
  using Confirm = std::function<void(const v1::StoredBlobs&)>;

  // Each returns the blobs that must go through the coordinator instead, which is all of them if it has no bucket.
  std::vector<Hash> upload(std::span<const Hash> names, const std::function<Blob(const Hash&)>& read, const Sign& sign,
                           const Confirm& confirm, const std::stop_token& stop);
  // A blob that is absent or damaged is among those, so the coordinator sees that for itself. `receive` is called for
  // one blob at a time.
  std::vector<Hash> download(std::span<const Hash> names, const std::function<void(const Hash&, const Blob&)>& receive,
                             const Sign& sign, const std::stop_token& stop);

 private:
  // One for each blob, and empty for any that is not in the bucket. None at all if the farm has no bucket.
  std::vector<std::string> urls(v1::SignRequest request, const Sign& sign);

  std::atomic<bool> may_have_bucket_ = true;
  std::mutex mutex_;
  v1::UrlForm form_;
  BucketClient client_{environment_variable("KILN_S3_VIA").value_or("")};
};

}  // namespace kiln
