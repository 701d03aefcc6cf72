#pragma once

#include <condition_variable>
#include <unordered_set>

#include "storage/blob_memory.h"
#include "storage/local_cache.h"
#include "wire/rpc/connection.h"

namespace kiln {

// The farm's blobs as a client or worker sees them: from memory, or the local cache, or else the coordinator.
// A coordinator in this process uses the same cache, so then nothing is copied. Safe from several threads.
class FarmBlobs {
 public:
  FarmBlobs(Connection& connection, LocalCache& cache, int64_t memory_bytes)
      : connection_(connection), cache_(cache), memory_(memory_bytes) {}

  bool shares_store() const { return connection_.in_process(); }

  // No result depends on the names of tiles, so those that stay on this machine get quick ones.
  Hash name_of(std::string_view content);

  // Null if this machine does not have the blob whole.
  Blob find_here(const Hash& name);
  // These two throw MissingBlob, or as Connection does. `job` is as in DownloadRequest.
  Blob get(const Hash& name, int64_t job, const std::stop_token& stop);
  void prefetch(std::span<const Hash> names, int64_t job, const std::stop_token& stop);

  // Keeps a blob on this machine, at least until this process ends.
  void store(const Hash& name, const Blob& blob);
  void remember(const Hash& name, const Blob& blob) { memory_.keep(name, blob); }
  void free_memory() { memory_.clear(); }
  // Gives the coordinator a blob. One in this process keeps a cheap blob only briefly.
  void publish(const Hash& name, const Blob& blob, bool is_cheap, const std::stop_token& stop);

 private:
  // Returns the last blob.
  Blob download(std::span<const Hash> names, int64_t job, const std::stop_token& stop);

  Connection& connection_;
  LocalCache& cache_;
  BlobMemory memory_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::unordered_set<Hash> on_the_way_;
};

}  // namespace kiln
