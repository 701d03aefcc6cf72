#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "storage/blob_stream.h"

namespace kiln {

struct BlobInfo {
  using Time = std::chrono::system_clock::time_point;

  Hash name;
  int64_t size = 0;
  Time last_use = std::chrono::system_clock::now();
};

inline bool names_a_blob(std::string_view file) {
  return file.size() == 2 * sizeof(Hash) && file.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// Somewhere to keep blobs, each under the SHA-256 of its content. An implementation only moves bytes: checking them and
// choosing what to evict are done above it. Safe from several threads.
class BlobStore {
 public:
  virtual ~BlobStore() = default;

  // Empty if the blob is absent. The bytes are not checked, and can still be read if the blob is removed meanwhile.
  virtual std::optional<BlobStream> read(const Hash& name, ByteRange range) = 0;
  // The caller vouches for the name. If this throws, as it does DiskFull when there is no room, nothing is stored.
  virtual void write(const Hash& name, BlobStream content) = 0;
  // Empty if the blob is absent. Like reading and writing, this counts as a use.
  virtual std::optional<int64_t> size(const Hash& name) = 0;
  virtual void remove(const Hash& name) = 0;
  // Every blob, in any order. This is slow, and is for building an index.
  virtual std::vector<BlobInfo> list() = 0;
  // How many more bytes there is room for, if that is known.
  virtual std::optional<int64_t> free_bytes() { return std::nullopt; }
  // How many of its calls are worth making side by side.
  virtual size_t calls_at_once() const { return 1; }

  // Hands a blob to `take` as a checked stream. Returns false if it is absent, or proves damaged and so is removed.
  bool read_checked(const Hash& name, const std::function<void(BlobStream&)>& take) {
    try {
      std::optional<BlobStream> found = read(name, {});
      if (!found) return false;
      BlobStream stream = std::move(*found).checked(name);
      take(stream);
      return true;
    } catch (const DamagedBlob&) {
      remove(name);
      return false;
    }
  }

  // The same, for a blob that is needed whole. Null if it is absent or damaged.
  Blob read_whole(const Hash& name) {
    Blob blob;
    read_checked(name, [&](BlobStream& stream) { blob = stream.read_all(); });
    return blob;
  }
};

}  // namespace kiln
