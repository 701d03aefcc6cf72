#include "storage/blob_memory.h"

namespace kiln {
namespace {

// Counts the bookkeeping too, which outweighs a tiny blob.
int64_t weight(const Blob& blob) { return std::ssize(*blob) + 256; }

}  // namespace

Blob BlobMemory::find(const Hash& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = places_.find(name);
  if (found == places_.end()) return oversized_.contains(name) ? oversized_.at(name).lock() : nullptr;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->second;
}

void BlobMemory::keep(const Hash& name, const Blob& blob) {
  const std::scoped_lock lock(mutex_);
  if (weight(blob) > capacity_) {
    std::erase_if(oversized_, [](const auto& entry) { return entry.second.expired(); });
    oversized_[name] = blob;
    return;
  }
  if (places_.contains(name)) return;
  newest_first_.emplace_front(name, blob);
  places_.emplace(name, newest_first_.begin());
  for (bytes_ += weight(blob); bytes_ > capacity_; newest_first_.pop_back()) {
    bytes_ -= weight(newest_first_.back().second);
    places_.erase(newest_first_.back().first);
  }
}

Blob BlobMemory::find_or_load(const Hash& name, const std::function<Blob()>& load) {
  if (Blob blob = find(name)) return blob;
  std::packaged_task<Blob()> loader([&] {
    Blob blob = load();
    if (blob) keep(name, blob);
    return blob;
  });
  std::unique_lock lock(mutex_);
  const auto [place, first] = loading_.try_emplace(name, loader.get_future());
  const std::shared_future<Blob> loaded = place->second;
  lock.unlock();
  if (first) {
    loader();
    lock.lock();
    loading_.erase(name);
    lock.unlock();
  }
  return loaded.get();
}

void BlobMemory::clear() {
  const std::scoped_lock lock(mutex_);
  places_.clear();
  newest_first_.clear();
  bytes_ = 0;
}

}  // namespace kiln
