#pragma once

#include <mutex>

#include "storage/blob_index.h"

namespace kiln {

// Blobs in this process's memory. It has no limit of its own.
class MemoryStore : public BlobStore {
 public:
  std::optional<BlobStream> read(const Hash& name, ByteRange range) override;
  void write(const Hash& name, BlobStream content) override { keep(name, content.read_all()); }
  std::optional<int64_t> size(const Hash& name) override;
  void remove(const Hash& name) override;
  std::vector<BlobInfo> list() override;

  // These two share a blob instead of copying it. find() returns null if it is absent.
  Blob find(const Hash& name);
  void keep(const Hash& name, const Blob& blob);
  // The least recently used blob, if the store takes more memory than `bytes`.
  std::optional<Hash> oldest_beyond(int64_t bytes);

 private:
  std::mutex mutex_;
  std::unordered_map<Hash, Blob> blobs_;
  BlobIndex index_;
};

}  // namespace kiln
