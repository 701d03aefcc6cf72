#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "core/at_exit.h"
#include "storage/blob_store.h"

namespace kiln {

using JobId = int64_t;

// Who made a tile.
struct Maker {
  std::string worker;
  std::string cpu_class;

  auto operator<=>(const Maker&) const = default;
};

struct StoredResult {
  Hash blob;
  Maker maker;
  // The job that ran the task.
  JobId job = 0;
  // How long that took, or zero if it is not known.
  double seconds = 0;
  // The blob's size, or zero if it is not known. It is not stored.
  int64_t bytes = 0;
};

struct NewResult {
  Hash task;
  StoredResult result;
  // Empty if the blob is already stored.
  std::string content;
};

// Runs `action` with the lock released.
template <class Action>
auto unlocked(std::unique_lock<std::mutex>& lock, const Action& action) {
  lock.unlock();
  const AtExit relock([&] { lock.lock(); });
  return action();
}

// The coordinator's blobs, and which blob each task gave. Safe from several threads. A write that has no room throws
// DiskFull and changes nothing.
class ResultStore {
 public:
  using IsNeeded = std::function<bool(const Hash&)>;

  virtual ~ResultStore() = default;

  // Its size() is quick, but may not know yet of a blob that was deleted behind the store's back.
  virtual BlobStore& blobs() = 0;
  // Those that it lacks, even if they were deleted behind its back.
  virtual std::vector<Hash> missing_blobs(std::vector<Hash> names) {
    std::erase_if(names, [&](const Hash& name) { return blobs().size(name).has_value(); });
    return names;
  }
  virtual void remove_blobs(std::span<const Hash> names) {
    for (const Hash& name : names) blobs().remove(name);
  }

  virtual std::optional<StoredResult> find_result(const Hash& task) = 0;
  virtual void commit(std::span<const NewResult> results) = 0;

  // A store that bounds itself leaves these two as they are.
  virtual int64_t bytes() { return 0; }
  // Deletes old blobs until the store holds no more than `bytes`, or only needed ones are left. The caller's lock is
  // held for `is_needed`, and released for all I/O. Only one thread may evict at a time. Returns the bytes that it
  // freed, which writes that land meanwhile hide from bytes().
  virtual int64_t evict(int64_t /*bytes*/, const IsNeeded& /*is_needed*/, std::unique_lock<std::mutex>& /*lock*/) {
    return 0;
  }
};

}  // namespace kiln
