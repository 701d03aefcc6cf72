#pragma once

#include "gateway/upload.h"
#include "storage/cache_folder.h"

namespace kiln {

// One person's uploads, and what was submitted from them. Nobody else can tell what it holds. When it is full, the
// chunks that were used longest ago go. Safe from several threads.
class UploadStore {
 public:
  // One upload may take `limit` bytes.
  UploadStore(std::filesystem::path folder, int64_t limit);

  // Removes the stores in this folder that nobody has opened for a month.
  static void remove_unused(const std::filesystem::path& parent);

  bool has(const Hash& chunk) { return chunks_.size(chunk).has_value(); }
  // Throws InputError unless the bytes have that name.
  void put(const Hash& chunk, std::string bytes);
  void remove(const Hash& chunk) { chunks_.remove(chunk); }
  bool is_whole(const Hash& upload);
  // Links an upload's chunks into a folder, by their names. Throws InputError unless it is whole.
  void link(const Hash& upload, const std::filesystem::path& folder);

  // The request that a job was made from, by the job's key. Null if it was not made from here.
  void keep_request(const std::string& key, const Value& request) const;
  Value recall_request(const std::string& key) const;

 private:
  std::filesystem::path path_of(const Hash& chunk) const { return folder_ / "blobs" / chunk.hex(); }
  // Calls `take` once for each of an upload's chunks. Throws InputError if one is absent, or it is too large.
  void for_each_chunk(const Hash& upload, const std::function<void(const Hash&)>& take);

  std::filesystem::path folder_;
  int64_t limit_;
  CacheFolder chunks_;
};

}  // namespace kiln
