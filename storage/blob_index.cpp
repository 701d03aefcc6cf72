#include "storage/blob_index.h"

namespace kiln {

BlobIndex::BlobIndex(std::vector<BlobInfo> blobs) {
  std::ranges::sort(blobs, {}, &BlobInfo::last_use);
  places_.reserve(blobs.size());
  for (const BlobInfo& blob : blobs) add(blob);
}

void BlobIndex::add(const BlobInfo& blob) {
  erase(blob.name);
  places_.emplace(blob.name, oldest_first_.insert(oldest_first_.end(), blob));
  bytes_ += blob.size;
}

std::optional<int64_t> BlobIndex::use(const Hash& name) {
  const auto found = places_.find(name);
  if (found == places_.end()) return std::nullopt;
  oldest_first_.splice(oldest_first_.end(), oldest_first_, found->second);
  found->second->last_use = BlobInfo::Time::clock::now();
  return found->second->size;
}

void BlobIndex::erase(const Hash& name) {
  const auto place = places_.extract(name);
  if (!place) return;
  bytes_ -= place.mapped()->size;
  oldest_first_.erase(place.mapped());
}

std::vector<Hash> BlobIndex::take_oldest(int64_t bytes, const std::function<bool(BlobInfo&)>& may_go) {
  std::vector<Hash> taken;
  for (int64_t unseen = count(); unseen > 0 && bytes_ > bytes; --unseen) {
    if (may_go(oldest_first_.front())) {
      erase(taken.emplace_back(oldest_first_.front().name));
    } else {
      oldest_first_.splice(oldest_first_.end(), oldest_first_, oldest_first_.begin());
    }
  }
  return taken;
}

}  // namespace kiln
