#pragma once

#include <filesystem>

#include "storage/blob_store.h"
#include "storage/files.h"

namespace kiln {

// Empty if there is no such file. Nothing about it is changed.
std::optional<BlobStream> read_blob_file(const std::filesystem::path& path, ByteRange range);

// Blobs as files, whose times record their last use. A durable folder belongs to one process; several may share a
// cache.
class FolderStore : public BlobStore {
 public:
  // Throws Error, and touches nothing, if the folder is from a newer Kiln.
  FolderStore(std::filesystem::path folder, Durability durability);

  std::optional<BlobStream> read(const Hash& name, ByteRange range) override;
  void write(const Hash& name, BlobStream content) override;
  std::optional<int64_t> size(const Hash& name) override;
  void remove(const Hash& name) override;
  // Also deletes what writers that died left behind. Nothing may be writing to a durable folder.
  std::vector<BlobInfo> list() override;
  std::optional<int64_t> free_bytes() override;

  // Unlike size(), this does not count as a use.
  std::optional<BlobInfo> info(const Hash& name) const;

 private:
  std::filesystem::path path_of(const Hash& name) const { return folder_ / name.hex(); }

  std::filesystem::path folder_;
  Durability durability_;
};

}  // namespace kiln
