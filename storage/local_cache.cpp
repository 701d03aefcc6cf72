#include "storage/local_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "core/farm_errors.h"
#include "core/text.h"
#include "storage/quick_name.h"

namespace kiln {
namespace {

// Trimming reads the whole folder, so it waits until this share of the cap has been written.
constexpr int kTrimsPerCap = 16;
// A hold's file exists for a moment before it is locked.
constexpr std::chrono::seconds kTimeToLock{10};
// A result is written a moment before it is recorded. One of a cancelled task never is.
constexpr std::chrono::seconds kTimeToRecord{60};

// A result is a symbolic link from a task's name to its blob's, which takes one call to write and one to read.
std::optional<Hash> follow(const std::filesystem::path& link) {
  std::error_code error;
  const std::string blob = std::filesystem::read_symlink(link, error).filename();
  if (error) return std::nullopt;
  try {
    return Hash::from_hex(blob);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The key is a link too, so that of several processes that make one, all but the first fail. Losing it only means that
// tiles get other names, and that the tasks which read them run again.
Hash find_or_make_key(const std::filesystem::path& link) {
  if (const std::optional<Hash> key = follow(link)) return *key;
  const std::string fresh = random_hex(sizeof(Hash));
  std::ignore = symlink(fresh.c_str(), link.c_str());
  return follow(link).value_or(Hash::from_hex(fresh));
}

}  // namespace

LocalCache::LocalCache(std::filesystem::path folder, int64_t cap, Hold hold, int64_t fleeting_bytes)
    : folder_(std::move(folder)),
      cap_(cap),
      blobs_(folder_ / "blobs", Durability::kCache),
      fleeting_(fleeting_bytes, std::bind_front(&LocalCache::write, this)) {
  create_private_folder(folder_ / "results", Durability::kCache);
  create_private_folder(folder_ / "holds", Durability::kCache);
  if (hold == Hold::kNothing) return;
  hold_path_ = folder_ / "holds" / random_hex(8);
  hold_.emplace(hold_path_, O_WRONLY | O_CREAT).try_lock();
}

LocalCache::~LocalCache() {
  release_hold();
  try {
    trim_if_due();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next process trims instead.
  }
}

Hash LocalCache::name_quickly(std::string_view content) {
  std::call_once(key_read_, [&] { key_ = find_or_make_key(folder_ / "key"); });
  return quick_name(key_, content);
}

Blob LocalCache::read(const Hash& name) {
  Blob blob = fleeting_.find(name);
  return blob ? blob : blobs_.read(name);
}

std::optional<int64_t> LocalCache::size(const Hash& name) const {
  const Blob blob = fleeting_.find(name);
  return blob ? std::ssize(*blob) : blobs_.size(name);
}

void LocalCache::write(const Hash& name, std::string_view content) {
  try {
    blobs_.write(name, content);
  } catch (const DiskFull&) {
    trim(0, renew_hold());
    blobs_.write(name, content);
  }
  if (narrowed_) {
    const std::scoped_lock lock(names_mutex_);
    own_.insert(name);
  }
  written_ += std::ssize(content);
  // Of several threads, one finds the count still high when it takes it.
  if (written_ > cap_ / kTrimsPerCap && written_.exchange(0) > cap_ / kTrimsPerCap) {
    trim(cap_ - cap_ / kTrimsPerCap, renew_hold());
    // What this process holds could not go, so it trims again when it ends.
    if (hold_) write_private_file(folder_ / "written", std::to_string(cap_), Durability::kCache);
  }
}

void LocalCache::narrow_hold(std::function<std::vector<Hash>()> list_needed) {
  const std::scoped_lock lock(hold_mutex_);
  list_needed_ = std::move(list_needed);
  narrowed_ = true;
}

void LocalCache::release_hold() const {
  if (hold_) unlink(hold_path_.c_str());
}

void LocalCache::await_record(const Hash& result) {
  const std::scoped_lock lock(names_mutex_);
  unrecorded_[result] = Clock::now();
}

std::optional<Hash> LocalCache::result_of(const Hash& task) const { return follow(folder_ / "results" / task.hex()); }

void LocalCache::record_result(const Hash& task, const Hash& result) {
  {
    const std::scoped_lock lock(names_mutex_);
    unrecorded_.erase(result);
  }
  if (fleeting_.find(result) && !blobs_.contains(result)) return;
  const std::filesystem::path link = folder_ / "results" / task.hex();
  const std::string target = "../blobs/" + result.hex();
  // A result that cannot be recorded is only made again another time.
  if (symlink(target.c_str(), link.c_str()) != 0 && unlink(link.c_str()) == 0) {
    std::ignore = symlink(target.c_str(), link.c_str());
  }
}

BlobFolder::Time LocalCache::oldest_hold() const {
  const BlobFolder::Time now = BlobFolder::Time::clock::now();
  BlobFolder::Time oldest = BlobFolder::Time::max();
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "holds")) {
    std::error_code gone;
    const BlobFolder::Time began = entry.last_write_time(gone);
    const std::optional<File> file = File::open_existing(entry.path());
    if (gone || !file) continue;
    if (now - began > kTimeToLock && file->try_lock()) {
      unlink(entry.path().c_str());
    } else {
      oldest = std::min(oldest, began);
    }
  }
  return oldest;
}

// A hold covers every blob used since its file's time, so this uses the needed ones and then moves that time up.
BlobFolder::Time LocalCache::renew_hold() {
  const std::scoped_lock lock(hold_mutex_);
  if (!hold_ || !list_needed_) return BlobFolder::Time::min();
  // Files are stamped by a coarser clock than the process's, so this reads the time from one.
  std::error_code removed;
  utimensat(AT_FDCWD, hold_path_.parent_path().c_str(), nullptr, 0);
  const BlobFolder::Time since = std::filesystem::last_write_time(hold_path_.parent_path(), removed);
  // These come first, because a result is listed as needed from the moment that it is recorded.
  std::unique_lock names_lock(names_mutex_);
  std::erase_if(unrecorded_, [](const auto& entry) { return Clock::now() - entry.second > kTimeToRecord; });
  for (const auto& [blob, written] : unrecorded_) blobs_.size(blob);
  names_lock.unlock();
  for (const Hash& blob : list_needed_()) blobs_.size(blob);
  if (!removed) std::filesystem::last_write_time(hold_path_, since, removed);
  return since;
}

void LocalCache::trim(int64_t bytes, BlobFolder::Time own_hold) {
  const BlobFolder::Time held_since = oldest_hold();
  blobs_.trim(bytes, [&](const Hash& name, BlobFolder::Time last_use) {
    const std::scoped_lock lock(names_mutex_);
    const bool may_go = last_use < held_since || (last_use < own_hold && own_.contains(name));
    if (may_go) own_.erase(name);
    return may_go;
  });
  for (const auto& link : std::filesystem::directory_iterator(folder_ / "results")) {
    const std::optional<Hash> result = follow(link.path());
    if (!result || !blobs_.contains(*result)) unlink(link.path().c_str());
  }
}

void LocalCache::trim_if_due() {
  if (written_ == 0 && blobs_.bytes() == 0) return;
  const std::string text = read_if_present(folder_ / "written").value_or("");
  int64_t written = 0;
  std::from_chars(text.data(), text.data() + text.size(), written);
  written += written_;
  if (written > cap_ / kTrimsPerCap) {
    trim(cap_ - cap_ / kTrimsPerCap);
    // What other processes hold could not go, so the next to end trims again.
    written = blobs_.bytes() > cap_ ? cap_ : 0;
  }
  // Rewritten in place, since renaming over a file makes some file systems flush it.
  File(folder_ / "written", O_WRONLY | O_CREAT).write(fmt::format("{:<20}", written));
}

}  // namespace kiln
