#include "editor/preview_cache.h"

#include <array>

#include "core/farm_errors.h"

namespace kiln {
namespace {

constexpr size_t kMostResults = 1 << 19;

}  // namespace

PreviewCache::PreviewCache(const Home& home, int64_t disk_bytes, int64_t memory_bytes)
    : memory_bytes_(memory_bytes),
      disk_(home.cache, disk_bytes, LocalCache::Hold::kNothing),
      saved_results_(disk_, home.cache, disk_bytes) {}

std::optional<Hash> PreviewCache::find_result(const Hash& task, Keep keep) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = results_.find(task); found != results_.end()) return found->second;
  }
  if (keep == Keep::kInMemory) return {};
  const std::optional<StoredResult> saved = saved_results_.find_result(task);
  if (!saved || !find_tile(saved->blob, keep)) return {};
  const std::scoped_lock lock(mutex_);
  return results_[task] = saved->blob;
}

Blob PreviewCache::find_tile(const Hash& name, Keep keep) {
  Blob tile = memory_.find(name);
  if (tile || keep == Keep::kInMemory) return tile;
  tile = disk_.find(name);
  if (tile) remember(name, tile);
  return tile;
}

Hash PreviewCache::add(const Hash& task, const Blob& tile, Keep keep) {
  const Hash name = Hash::of(*tile);
  remember(name, tile);
  try {
    if (keep == Keep::kOnDiskToo) {
      disk_.keep(name, tile, LocalCache::Save::kNow);
      saved_results_.commit(std::array{NewResult{task, {.blob = name}}});
    }
  } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch): a preview needs only the copy in memory.
  }
  const std::scoped_lock lock(mutex_);
  if (results_.size() == kMostResults) results_.clear();
  return results_[task] = name;
}

std::optional<Seconds> PreviewCache::find_time(const std::string& work) {
  const std::scoped_lock lock(mutex_);
  const auto found = times_.find(work);
  return found == times_.end() ? std::nullopt : std::optional(found->second);
}

void PreviewCache::note_time(const std::string& work, Seconds time) {
  const std::scoped_lock lock(mutex_);
  if (times_.size() == kMostResults) times_.clear();
  times_[work] = time;
}

void PreviewCache::remember(const Hash& name, const Blob& tile) {
  memory_.keep(name, tile);
  while (const std::optional<Hash> oldest = memory_.oldest_beyond(memory_bytes_)) memory_.remove(*oldest);
}

}  // namespace kiln
