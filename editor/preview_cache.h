#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "core/waiting.h"
#include "server/store/cache_store.h"
#include "storage/home.h"
#include "storage/local_cache.h"

namespace kiln {

// The results of the editor's tasks. Recent tiles stay in memory. Slow ones also go to this machine's cache, under the
// names that a bake gives them, so each reuses the other's erosion. Safe from several threads.
class PreviewCache {
 public:
  enum class Keep : bool { kInMemory, kOnDiskToo };

  PreviewCache(const Home& home, int64_t disk_bytes, int64_t memory_bytes);

  int64_t memory_bytes() const { return memory_bytes_; }

  // The name of the tile that a task gave. The tile itself may have been evicted since.
  std::optional<Hash> find_result(const Hash& task, Keep keep);
  // Null if it is absent.
  Blob find_tile(const Hash& name, Keep keep);
  Hash add(const Hash& task, const Blob& tile, Keep keep);

  // How long some kind of work took the last time, which foretells the next better than a stage's own guess.
  std::optional<Seconds> find_time(const std::string& work);
  void note_time(const std::string& work, Seconds time);

 private:
  void remember(const Hash& name, const Blob& tile);

  int64_t memory_bytes_;
  MemoryStore memory_;
  LocalCache disk_;
  CacheStore saved_results_;
  std::mutex mutex_;
  std::unordered_map<Hash, Hash> results_;
  std::unordered_map<std::string, Seconds> times_;
};

}  // namespace kiln
