#include "storage/cache_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>

#include "core/farm_errors.h"
#include "core/text.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// An eviction frees one step of the cap.
constexpr int kStepsPerCap = 16;
// A hold's file exists for a moment before it is locked.
constexpr std::chrono::seconds kTimeToLock{10};

// Version 0.2.0 kept a link for each result, and a key that named its tiles. The tiles are evicted like any others.
void remove_old_layout(const fs::path& cache) {
  std::error_code ignored;
  if (!fs::is_symlink(cache / "key", ignored)) return;
  fs::remove_all(cache / "results", ignored);
  // One that is still running fails without the folder.
  fs::create_directory(cache / "results", ignored);
  for (const char* file : {"written", "size", "key"}) fs::remove(cache / file, ignored);
}

}  // namespace

CacheFolder::CacheFolder(fs::path cache, int64_t cap, Hold hold)
    : FolderStore(cache / "blobs", Durability::kCache), cache_(std::move(cache)), cap_(cap) {
  remove_old_layout(cache_);
  create_private_folder(cache_ / "holds", Durability::kCache);
  if (hold == Hold::kNothing) return;
  hold_path_ = cache_ / "holds" / random_hex(8);
  hold_.emplace(hold_path_, O_WRONLY | O_CREAT).try_lock();
  holding_ = true;
}

CacheFolder::~CacheFolder() {
  release_hold();
  try {
    if (has_written_ && shared_size() > cap_) evict(cap_ - cap_ / kStepsPerCap);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next process evicts instead.
  }
}

void CacheFolder::write(const Hash& name, BlobStream content) {
  const int64_t bytes = content.left();
  FolderStore::write(name, std::move(content));
  const std::scoped_lock lock(mutex_);
  has_written_ = true;
  respite_ -= bytes;
  if (list_needed_) own_.insert(name);
  if (index_) index_->add({name, bytes});
  const std::optional<int64_t> before = shared_size();
  if (before) share_size(*before + bytes);
  if (!before || (*before + bytes > cap_ && respite_ <= 0)) evict(cap_ - cap_ / kStepsPerCap);
}

void CacheFolder::save(const Hash& name, const Blob& blob) {
  // Renaming over a file makes some file systems flush it.
  if (std::optional<BlobStream> old = read(name, {}); old && *old->read_all() == *blob) return;
  try {
    write(name, BlobStream(blob));
  } catch (const DiskFull&) {
    std::unique_lock lock(mutex_);
    evict(0);
    lock.unlock();
    write(name, BlobStream(blob));
  }
}

void CacheFolder::narrow_hold(ListNeeded list_needed) {
  const std::scoped_lock lock(mutex_);
  list_needed_ = std::move(list_needed);
}

void CacheFolder::release_hold() {
  if (holding_.exchange(false)) unlink(hold_path_.c_str());
}

std::optional<int64_t> CacheFolder::shared_size() const {
  const std::string text = read_if_present(cache_ / "size").value_or("");
  int64_t bytes = 0;
  const bool parsed = std::from_chars(text.data(), text.data() + text.size(), bytes).ec == std::errc();
  return parsed && bytes >= 0 && bytes < INT64_MAX / 2 ? std::optional(bytes) : std::nullopt;
}

// Two processes may now and then lose one of their updates, which the next listing puts right.
void CacheFolder::share_size(int64_t bytes) const try {
  File(cache_ / "size", O_WRONLY | O_CREAT).write(fmt::format("{:<20}", bytes));
} catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch): eviction must go on, since it makes the room.
}

BlobInfo::Time CacheFolder::oldest_hold() const {
  BlobInfo::Time oldest = BlobInfo::Time::max();
  for (const auto& entry : fs::directory_iterator(cache_ / "holds")) {
    std::error_code gone;
    const fs::file_time_type began = entry.last_write_time(gone);
    const std::optional<File> file = File::open_existing(entry.path());
    if (gone || !file) continue;
    if (fs::file_time_type::clock::now() - began > kTimeToLock && file->try_lock()) {
      unlink(entry.path().c_str());
    } else {
      oldest = std::min(oldest, std::chrono::file_clock::to_sys(began));
    }
  }
  return oldest;
}

// A hold covers every blob used since its file's time, so this uses the needed ones and then moves that time up.
BlobInfo::Time CacheFolder::renew_hold() {
  if (!holding_ || !list_needed_) return BlobInfo::Time::min();
  // Files are stamped by a coarser clock than the process's, so this reads the time from one.
  std::error_code removed;
  utimensat(AT_FDCWD, hold_path_.parent_path().c_str(), nullptr, 0);
  const fs::file_time_type since = fs::last_write_time(hold_path_.parent_path(), removed);
  if (removed) return BlobInfo::Time::min();
  for (const Hash& blob : list_needed_()) FolderStore::size(blob);
  fs::last_write_time(hold_path_, since, removed);
  return std::chrono::file_clock::to_sys(since);
}

void CacheFolder::evict(int64_t bytes) {
  const int64_t step = cap_ / kStepsPerCap;
  const BlobInfo::Time own_hold = renew_hold();
  // The first pass may only find out that the index was behind.
  for (int pass = 0; pass < 2; ++pass) {
    const std::optional<int64_t> counted = shared_size();
    // Only other processes make the two differ.
    if (!index_ || !counted || std::abs(*counted - index_->bytes()) > step / 2) {
      index_.emplace(FolderStore::list());
      share_size(index_->bytes());
    }
    if (shared_size().value_or(index_->bytes()) <= bytes) break;
    evict_from_index(bytes, own_hold);
  }
  respite_ = shared_size() > cap_ ? step : 0;
}

// What this process wrote may go if it was last used before `own_hold`, even though another's hold is older.
void CacheFolder::evict_from_index(int64_t bytes, BlobInfo::Time own_hold) {
  const BlobInfo::Time held_since = oldest_hold();
  const int64_t unlisted = shared_size().value_or(index_->bytes()) - index_->bytes();
  int64_t freed = 0;
  const auto try_to_remove = [&](BlobInfo& indexed) {
    // Uses, by any process, are recorded on the file alone.
    const std::optional<BlobInfo> file = info(indexed.name);
    if (!file) return true;
    if (std::exchange(indexed.last_use, file->last_use) < file->last_use) return false;
    if (file->last_use >= held_since && (file->last_use >= own_hold || !own_.contains(file->name))) return false;
    FolderStore::remove(file->name);
    freed += file->size;
    return true;
  };
  for (const Hash& name : index_->take_oldest(bytes - unlisted, try_to_remove)) own_.erase(name);
  if (const std::optional<int64_t> counted = shared_size()) share_size(*counted - freed);
}

}  // namespace kiln
