#include "storage/fleeting_blobs.h"

namespace kiln {

void FleetingBlobs::offer(const Hash& name, const Blob& blob, Use use) {
  std::unique_lock lock(mutex_);
  if (held_.contains(name)) return;
  const int64_t limit = kAlwaysSaved + capacity_;
  const bool had_room = offered_ <= limit;
  offered_ += std::ssize(*blob);
  const bool has_room = offered_ <= limit;
  const bool worth_saving = use == Use::kLaterRunsToo && offered_ <= kAlwaysSaved;
  if (capacity_ > 0 && has_room && !worth_saving) {
    held_.emplace(name, blob);
    return;
  }
  lock.unlock();
  if (had_room && !has_room) save_all();
  save_(name, *blob);
}

Blob FleetingBlobs::find(const Hash& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(name);
  return found == held_.end() ? nullptr : found->second;
}

// A blob is let go only once it is saved, so a reader always finds it in one place or the other.
void FleetingBlobs::save_all() {
  std::unique_lock lock(mutex_);
  while (!held_.empty()) {
    const auto [name, blob] = *held_.begin();
    lock.unlock();
    save_(name, *blob);
    lock.lock();
    held_.erase(name);
  }
}

}  // namespace kiln
