#pragma once

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "storage/blob_index.h"
#include "storage/folder_store.h"

namespace kiln {

// The local cache's folder, which keeps itself under a size cap. Every Kiln that runs in one home shares it, and none
// waits for another. Nothing is synced, since all of it can be made or fetched again and is checked when read.
class CacheFolder : public FolderStore {
 public:
  // Whether what this process uses must stay until it ends, even past the size cap.
  enum class Hold : bool { kNothing, kEverythingUsed };
  using ListNeeded = std::function<std::vector<Hash>()>;

  CacheFolder(std::filesystem::path cache, int64_t cap, Hold hold);
  ~CacheFolder() override;

  void write(const Hash& name, BlobStream content) override;
  // The same, but it evicts all that it can if the disk is full, and leaves a good copy as it is.
  void save(const Hash& name, const Blob& blob);

  bool is_holding() const { return holding_; }
  // From now on this process holds only the blobs that `list_needed` names, so a long job stays within the
  // cap. Any thread that writes may call the function.
  void narrow_hold(ListNeeded list_needed);
  // From now on it holds nothing.
  void release_hold();

 private:
  // The folder's size, as all processes count it. Empty if no one has counted yet.
  std::optional<int64_t> shared_size() const;
  void share_size(int64_t bytes) const;
  // When the oldest process that holds its blobs began.
  BlobInfo::Time oldest_hold() const;
  // Returns when the hold now begins.
  BlobInfo::Time renew_hold();
  void evict(int64_t bytes);
  void evict_from_index(int64_t bytes, BlobInfo::Time own_hold);

  std::filesystem::path cache_;
  int64_t cap_;
  std::filesystem::path hold_path_;
  std::optional<File> hold_;
  std::atomic<bool> holding_ = false;

  std::mutex mutex_;
  ListNeeded list_needed_;
  // Most commands never evict, so this is empty until it is needed.
  std::optional<BlobIndex> index_;
  // Written since the hold was narrowed, and so possible to make or fetch again.
  std::unordered_set<Hash> own_;
  bool has_written_ = false;
  // How much more to write before evicting again.
  int64_t respite_ = 0;
};

}  // namespace kiln
