#pragma once

#include <mutex>
#include <vector>

#include "wire/blob_folder.h"
#include "wire/fleeting_blobs.h"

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

  // From now on this process holds only the blobs that `list_needed` names, and those that it has just used. So a long
  // job stays near the cap. Any thread that writes may call the function.
  void narrow_hold(std::function<std::vector<Hash>()> list_needed);

  std::optional<Hash> result_of(const Hash& task) const;
  void record_result(const Hash& task, const Hash& result) const;

 private:
  // When the oldest process that holds its blobs began.
  BlobFolder::Time oldest_hold() const;
  void renew_hold();
  void trim(int64_t bytes);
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
  std::atomic<int64_t> written_ = 0;
};

}  // namespace kiln
