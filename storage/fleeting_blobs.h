#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "core/blob.h"

namespace kiln {

// Blobs that can be made again about as fast as a disk could give them back, and so are held in memory instead.
// Safe from several threads.
class FleetingBlobs {
 public:
  using Save = std::function<void(const Hash& name, std::string_view content)>;

  // Whether another process could use the blob. An import is made afresh by every command that needs it.
  enum class Use : bool { kThisRunOnly, kLaterRunsToo };

  // Saving this much costs little, and lets a small job be answered wholly from the cache next time.
  static constexpr int64_t kAlwaysSaved = int64_t{64} << 20;

  FleetingBlobs(int64_t capacity, Save save) : capacity_(capacity), save_(std::move(save)) {}

  // Holds the blob, or else saves it. A job that outgrows the capacity gains little from holding a part of itself, so
  // then every blob is saved and the memory is freed.
  void offer(const Hash& name, const Blob& blob, Use use);
  // Null unless it is held.
  Blob find(const Hash& name) const;

 private:
  void save_all();

  int64_t capacity_;
  Save save_;
  mutable std::mutex mutex_;
  int64_t offered_ = 0;
  std::unordered_map<Hash, Blob> held_;
};

}  // namespace kiln
