#pragma once

#include <mutex>
#include <unordered_set>
#include <vector>

#include "core/waiting.h"
#include "storage/blob_folder.h"
#include "storage/fleeting_blobs.h"

namespace kiln {

// This machine's blobs and task results, shared without locks by every Kiln that runs in one home. Nothing is synced,
// since all of it can be made or fetched again and is checked when read.
class LocalCache {
 public:
  // Whether what this process uses must stay until it ends, even past the size cap.
  enum class Hold : bool { kNothing, kEverythingUsed };

  // Up to `fleeting_bytes` of what is given to keep_briefly() may stay in memory.
  LocalCache(std::filesystem::path folder, int64_t cap, Hold hold, int64_t fleeting_bytes = 0);
  ~LocalCache();
  LocalCache(const LocalCache&) = delete;
  LocalCache& operator=(const LocalCache&) = delete;

  // The quick_name() of a tile, which is the same for every process that uses this cache.
  Hash name_quickly(std::string_view content);

  Blob read(const Hash& name);
  std::optional<int64_t> size(const Hash& name) const;
  void write(const Hash& name, std::string_view content);
  // For a blob that is quick to make or fetch again. This process can read it, but the next may not find it.
  void keep_briefly(const Hash& name, const Blob& blob, FleetingBlobs::Use use = FleetingBlobs::Use::kLaterRunsToo) {
    fleeting_.offer(name, blob, use);
  }

  // From now on this process holds only the blobs that `list_needed` names, so a long job stays within the
  // cap. Any thread that writes may call the function.
  void narrow_hold(std::function<std::vector<Hash>()> list_needed);
  // From now on it holds nothing.
  void release_hold() const;

  // Holds a result that is about to be written, until it is recorded.
  void await_record(const Hash& result);
  std::optional<Hash> result_of(const Hash& task) const;
  void record_result(const Hash& task, const Hash& result);

 private:
  // When the oldest process that holds its blobs began.
  BlobFolder::Time oldest_hold() const;
  // Returns when the hold now begins.
  BlobFolder::Time renew_hold();
  // What this process wrote may go if it was last used before `own_hold`, even though another's hold is older.
  void trim(int64_t bytes, BlobFolder::Time own_hold = BlobFolder::Time::min());
  void trim_if_due();

  std::filesystem::path folder_;
  int64_t cap_;
  BlobFolder blobs_;
  FleetingBlobs fleeting_;
  std::once_flag key_read_;
  Hash key_;
  std::filesystem::path hold_path_;
  std::optional<File> hold_;
  std::mutex hold_mutex_;
  std::function<std::vector<Hash>()> list_needed_;
  std::atomic<bool> narrowed_ = false;
  std::mutex names_mutex_;
  std::unordered_map<Hash, Clock::time_point> unrecorded_;
  // Written since the hold was narrowed, and so possible to make or fetch again.
  std::unordered_set<Hash> own_;
  std::atomic<int64_t> written_ = 0;
};

}  // namespace kiln
