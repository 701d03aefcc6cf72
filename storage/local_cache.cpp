#include "storage/local_cache.h"

#include "core/farm_errors.h"

namespace kiln {
namespace {

// Listing what is needed takes the coordinator's lock, so it waits until this share of the memory has been added.
constexpr int kDropsPerMemory = 32;

}  // namespace

// A blob leaves memory only once it is saved, so whoever looks there first finds it in one place or the other.
std::optional<BlobStream> LocalCache::read(const Hash& name, ByteRange range) {
  std::optional<BlobStream> stream = is_unsaved(name) ? memory_.read(name, range) : std::nullopt;
  return stream ? std::move(stream) : folder_.read(name, range);
}

std::optional<int64_t> LocalCache::size(const Hash& name) {
  const std::optional<int64_t> size = is_unsaved(name) ? memory_.size(name) : std::nullopt;
  return size ? size : folder_.size(name);
}

void LocalCache::remove(const Hash& name) {
  folder_.remove(name);
  const std::scoped_lock lock(mutex_);
  unsaved_.erase(name);
  memory_.remove(name);
}

std::vector<BlobInfo> LocalCache::list() {
  std::vector<BlobInfo> blobs = folder_.list();
  std::ranges::copy_if(memory_.list(), std::back_inserter(blobs),
                       [&](const BlobInfo& blob) { return is_unsaved(blob.name) && !folder_.info(blob.name); });
  return blobs;
}

Blob LocalCache::find(const Hash& name) {
  if (Blob blob = find_in_memory(name)) return blob;
  std::packaged_task<Blob()> load([&] {
    Blob blob = folder_.read_whole(name);
    if (blob) keep(name, blob, Save::kNever);
    return blob;
  });
  std::unique_lock lock(mutex_);
  const auto [place, first] = loading_.try_emplace(name, load.get_future());
  const std::shared_future<Blob> loaded = place->second;
  lock.unlock();
  if (first) {
    load();
    lock.lock();
    loading_.erase(name);
    lock.unlock();
  }
  return loaded.get();
}

void LocalCache::keep(const Hash& name, const Blob& blob, Save save) {
  const int64_t bytes = std::ssize(*blob);
  // A job with large inputs is not a small one.
  if (save == Save::kIfMemoryIsShort) cheap_bytes_ += bytes;
  if (save == Save::kCheap && cheap_bytes_.fetch_add(bytes) + bytes <= kCheapBytes) save = Save::kNow;
  if (save != Save::kNever && bytes > memory_bytes_) save = Save::kNow;
  if (save == Save::kNow) folder_.save(name, blob);
  drop_unneeded(bytes);
  try {
    if (bytes <= memory_bytes_) shrink_memory(memory_bytes_ - bytes);
  } catch (const DiskFull&) {
    // Reading must go on when the disk is full, since writing frames out is what makes room.
    if (save == Save::kNow || save == Save::kNever) return;
    throw;
  }
  remember(name, blob, save != Save::kNow && save != Save::kNever);
}

void LocalCache::narrow_hold(const CacheFolder::ListNeeded& list_needed) {
  folder_.narrow_hold(list_needed);
  const std::scoped_lock lock(mutex_);
  list_needed_ = list_needed;
}

Blob LocalCache::find_in_memory(const Hash& name) {
  if (Blob blob = memory_.find(name)) return blob;
  const std::scoped_lock lock(mutex_);
  return oversized_.contains(name) ? oversized_.at(name).lock() : nullptr;
}

bool LocalCache::is_unsaved(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  return unsaved_.contains(name);
}

void LocalCache::remember(const Hash& name, const Blob& blob, bool unsaved) {
  const std::scoped_lock lock(mutex_);
  if (std::ssize(*blob) > memory_bytes_) {
    std::erase_if(oversized_, [](const auto& entry) { return entry.second.expired(); });
    oversized_[name] = blob;
    return;
  }
  memory_.keep(name, blob);
  if (unsaved) unsaved_.insert(name);
}

// Whatever has been used since the last time stays, since the list may not have caught up with it.
void LocalCache::drop_unneeded(int64_t added_bytes) {
  std::unique_lock lock(mutex_);
  added_since_drop_ += added_bytes;
  if (!list_needed_ || added_since_drop_ <= memory_bytes_ / kDropsPerMemory) return;
  added_since_drop_ = 0;
  const BlobInfo::Time since = std::exchange(last_drop_, BlobInfo::Time::clock::now());
  lock.unlock();
  std::vector<Hash> needed = list_needed_();
  std::ranges::sort(needed);
  lock.lock();
  for (const BlobInfo& blob : memory_.list()) {
    if (blob.last_use >= since || std::ranges::binary_search(needed, blob.name)) continue;
    unsaved_.erase(blob.name);
    memory_.remove(blob.name);
  }
}

void LocalCache::shrink_memory(int64_t bytes) {
  std::unique_lock lock(mutex_);
  while (const std::optional<Hash> name = memory_.oldest_beyond(bytes)) {
    if (unsaved_.contains(*name)) {
      // Finding it makes it the newest, so other threads save other blobs meanwhile.
      const Blob blob = memory_.find(*name);
      lock.unlock();
      try {
        folder_.save(*name, blob);
      } catch (const DiskFull&) {
        // A process that holds nothing can fetch everything again.
        if (folder_.is_holding()) throw;
      }
      lock.lock();
      unsaved_.erase(*name);
    }
    memory_.remove(*name);
  }
}

}  // namespace kiln
