#pragma once

#include <future>

#include "storage/cache_folder.h"
#include "storage/memory_store.h"

namespace kiln {

// This machine's blobs: a folder, with the most recently used in memory. Clients, workers and the embedded farm all use
// it. A blob that is not worth saving is written to the folder only if memory runs short while it is still needed.
class LocalCache : public BlobStore {
 public:
  using Hold = CacheFolder::Hold;

  enum class Save : uint8_t {
    kNow,
    // It is quick to make or fetch again, so only the first kCheapBytes of such blobs are saved at once.
    kCheap,
    // No later command would look for it.
    kIfMemoryIsShort,
    // It is stored somewhere else.
    kNever,
  };
  // Saving this much costs little, and lets a small job be answered wholly from the cache next time.
  static constexpr int64_t kCheapBytes = int64_t{64} << 20;

  LocalCache(const std::filesystem::path& folder, int64_t cap, Hold hold, int64_t memory_bytes = 0)
      : folder_(folder, cap, hold), memory_bytes_(memory_bytes) {}

  // These see the blobs that are saved or yet to be, and not those that memory may just let go.
  std::optional<BlobStream> read(const Hash& name, ByteRange range) override;
  void write(const Hash& name, BlobStream content) override { folder_.write(name, std::move(content)); }
  std::optional<int64_t> size(const Hash& name) override;
  void remove(const Hash& name) override;
  std::vector<BlobInfo> list() override;

  // Null if the blob is absent or damaged. Threads that ask for it together share one copy.
  Blob find(const Hash& name);
  bool contains(const Hash& name) { return find_in_memory(name) || folder_.size(name); }
  // Throws DiskFull if something must be saved and cannot be.
  void keep(const Hash& name, const Blob& blob, Save save);
  void free_memory() { shrink_memory(0); }

  // As for CacheFolder. What is no longer needed also leaves memory, without being saved.
  void narrow_hold(const CacheFolder::ListNeeded& list_needed);
  void release_hold() { folder_.release_hold(); }

 private:
  Blob find_in_memory(const Hash& name);
  bool is_unsaved(const Hash& name);
  void remember(const Hash& name, const Blob& blob, bool unsaved);
  void drop_unneeded(int64_t added_bytes);
  void shrink_memory(int64_t bytes);

  CacheFolder folder_;
  MemoryStore memory_;
  int64_t memory_bytes_;
  std::atomic<int64_t> cheap_bytes_ = 0;

  std::mutex mutex_;
  // In memory, and nowhere else.
  std::unordered_set<Hash> unsaved_;
  // Blobs too large for `memory_` are still shared while anyone uses them.
  std::unordered_map<Hash, Blob::weak_type> oversized_;
  std::unordered_map<Hash, std::shared_future<Blob>> loading_;
  CacheFolder::ListNeeded list_needed_;
  int64_t added_since_drop_ = 0;
  BlobInfo::Time last_drop_;
};

}  // namespace kiln
