#pragma once

#include <stop_token>

#include "server/store/durable_store.h"
#include "storage/s3_store.h"
#include "wire/log.h"

namespace kiln {

// A coordinator's store, in its folder and perhaps in a bucket.
struct OpenStore {
  // `url` is s3://BUCKET/PREFIX. The folder remembers it, so it is empty to carry on as before. Any blobs that the
  // folder has are moved to the bucket. Throws Error if that stays out of reach for a while.
  OpenStore(const std::filesystem::path& folder, std::string url, const Log& log, const std::stop_token& stop);

  std::unique_ptr<DurableStore> store;
  // Null, or the store's own.
  S3Store* bucket = nullptr;
};

}  // namespace kiln
