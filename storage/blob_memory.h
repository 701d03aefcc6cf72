#pragma once

#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <unordered_map>

#include "core/blob.h"

namespace kiln {

// Keeps the most recently used blobs in memory. Safe from several threads.
class BlobMemory {
 public:
  explicit BlobMemory(int64_t capacity) : capacity_(capacity) {}

  // Null if absent.
  Blob find(const Hash& name);
  void keep(const Hash& name, const Blob& blob);
  // Threads that ask for an absent blob together share one call of `load`, which may return null.
  Blob find_or_load(const Hash& name, const std::function<Blob()>& load);
  void clear();

 private:
  using Entries = std::list<std::pair<Hash, Blob>>;

  int64_t capacity_;
  std::mutex mutex_;
  int64_t bytes_ = 0;
  Entries newest_first_;
  std::unordered_map<Hash, Entries::iterator> places_;
  // Blobs larger than the capacity are still shared while anyone uses them.
  std::unordered_map<Hash, Blob::weak_type> oversized_;
  std::unordered_map<Hash, std::shared_future<Blob>> loading_;
};

}  // namespace kiln
