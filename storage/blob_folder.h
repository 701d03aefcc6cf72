#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "core/blob.h"
#include "storage/files.h"

namespace kiln {

// Blobs as files named by their hashes. Several threads and processes may use one folder at once.
class BlobFolder {
 public:
  using Time = std::filesystem::file_time_type;

  // Throws Error, and touches nothing, if the folder is from a newer Kiln.
  BlobFolder(std::filesystem::path folder, Durability durability);

  // Null if the blob is absent. One that does not match its name is deleted, and so absent.
  Blob read(const Hash& name);
  void write(const Hash& name, std::string_view content);
  // Neither checks the content. Like reading and writing, size() counts as a use.
  std::optional<int64_t> size(const Hash& name) const;
  bool contains(const Hash& name) const;

  // Deletes the least recently used of the blobs that may go, until the folder holds no more than `bytes`.
  void trim(int64_t bytes, const std::function<bool(const Hash&, Time last_use)>& may_go);
  // What trim() left, plus what this object has written since.
  int64_t bytes() const { return bytes_; }

 private:
  std::filesystem::path path_of(const Hash& name) const { return folder_ / name.hex(); }
  void note_checksum(const Hash& name, std::string_view content);
  bool is_whole(const Hash& name, std::string_view content);

  std::filesystem::path folder_;
  Durability durability_;
  std::atomic<int64_t> bytes_ = 0;
  // Of the blobs that this object has cached. Checking one takes a tenth of the time that hashing does.
  std::mutex checksums_mutex_;
  std::unordered_map<Hash, uint32_t> checksums_;
};

}  // namespace kiln
