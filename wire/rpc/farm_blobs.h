#pragma once

#include <atomic>
#include <condition_variable>
#include <unordered_set>

#include "core/waiting.h"
#include "storage/local_cache.h"
#include "wire/rpc/connection.h"

namespace kiln {

// The farm's blobs as a client or worker sees them: from the local cache, or else the coordinator.
// A coordinator in this process uses the same cache, so then nothing is copied. Safe from several threads.
class FarmBlobs {
 public:
  struct Options {
    LocalCache::Save downloads = LocalCache::Save::kCheap;
    // Tells a coordinator in this process of a result, just before it is put in the cache.
    std::function<void(const Hash&)> announce;
  };

  FarmBlobs(Connection& connection, LocalCache& cache, Options options)
      : connection_(connection), cache_(cache), options_(std::move(options)) {}

  bool shares_store() const { return connection_.in_process(); }
  // Whether a result of this size goes in the worker's stream, and need not be published.
  bool travels_inline(size_t bytes) const;
  void note_bucket(bool has_bucket) { has_bucket_ = has_bucket; }
  // Why the farm's bucket cannot be used from here, or empty if it can.
  std::string trouble();

  // Null if this machine does not have the blob whole.
  Blob find_here(const Hash& name) { return cache_.find(name); }
  // The same, but it is not kept in memory afterwards.
  Blob read_saved(const Hash& name) { return cache_.read_whole(name); }
  bool is_here(const Hash& name) { return cache_.size(name).has_value(); }
  // These two throw MissingBlob, or as Connection does. `job` is as in DownloadRequest.
  Blob get(const Hash& name, int64_t job, const std::stop_token& stop);
  void prefetch(std::span<const Hash> names, int64_t job, const std::stop_token& stop);

  // Keeps a blob on this machine, at least until this process ends.
  void store(const Hash& name, const Blob& blob);
  // The same, for one that later commands will look for.
  void save(const Hash& name, const Blob& blob) { cache_.keep(name, blob, LocalCache::Save::kNow); }
  void remember(const Hash& name, const Blob& blob) { cache_.keep(name, blob, LocalCache::Save::kNever); }
  void free_memory() { cache_.free_memory(); }
  // Gives the coordinator a blob. One in this process may never save a cheap one.
  void publish(const Hash& name, const Blob& blob, bool is_cheap, const std::stop_token& stop);

 private:
  // Returns the last blob.
  Blob download(std::span<const Hash> names, int64_t job, const std::stop_token& stop);
  void note_trouble_in(const std::function<void()>& transfer);

  Connection& connection_;
  LocalCache& cache_;
  Options options_;
  std::atomic<bool> has_bucket_ = false;
  std::mutex mutex_;
  std::string trouble_;
  Clock::time_point trouble_until_;
  std::condition_variable_any arrived_;
  std::unordered_set<Hash> on_the_way_;
};

}  // namespace kiln
