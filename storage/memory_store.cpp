#include "storage/memory_store.h"

namespace kiln {

std::optional<BlobStream> MemoryStore::read(const Hash& name, ByteRange range) {
  const Blob blob = find(name);
  return blob ? std::optional(BlobStream(blob, range)) : std::nullopt;
}

std::optional<int64_t> MemoryStore::size(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  return index_.use(name);
}

void MemoryStore::remove(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  index_.erase(name);
  blobs_.erase(name);
}

std::vector<BlobInfo> MemoryStore::list() {
  const std::scoped_lock lock(mutex_);
  return {index_.oldest_first().begin(), index_.oldest_first().end()};
}

Blob MemoryStore::find(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  return index_.use(name) ? blobs_.at(name) : nullptr;
}

void MemoryStore::keep(const Hash& name, const Blob& blob) {
  const std::scoped_lock lock(mutex_);
  blobs_[name] = blob;
  index_.add({name, std::ssize(*blob)});
}

std::optional<Hash> MemoryStore::oldest_beyond(int64_t bytes) {
  // The bookkeeping outweighs a tiny blob.
  constexpr int64_t kBookkeepingBytes = 256;
  const std::scoped_lock lock(mutex_);
  if (index_.bytes() + kBookkeepingBytes * index_.count() <= bytes) return std::nullopt;
  return index_.oldest_first().front().name;
}

}  // namespace kiln
