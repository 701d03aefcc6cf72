#include "wire/rpc/farm_blobs.h"

#include <algorithm>

#include "core/at_exit.h"
#include "storage/s3_store.h"
#include "wire/limits.h"

namespace kiln {

using Save = LocalCache::Save;

bool FarmBlobs::travels_inline(size_t bytes) const {
  return !shares_store() && bytes <= (has_bucket_ ? limits::kInlineBytesWithBucket : limits::kInlineBytes);
}

std::string FarmBlobs::trouble() {
  const std::scoped_lock lock(mutex_);
  return Clock::now() < trouble_until_ ? trouble_ : "";
}

void FarmBlobs::note_trouble_in(const std::function<void()>& transfer) try {
  transfer();
  const std::scoped_lock lock(mutex_);
  trouble_until_ = {};
} catch (const BucketTrouble& error) {
  // Longer than the next try can take to fail.
  constexpr std::chrono::seconds kTroubleTime{30};
  const std::scoped_lock lock(mutex_);
  trouble_ = error.what();
  trouble_until_ = Clock::now() + kTroubleTime;
  throw;
}

Blob FarmBlobs::get(const Hash& name, int64_t job, const std::stop_token& stop) {
  Blob blob = find_here(name);
  return blob ? blob : download({&name, 1}, job, stop);
}

void FarmBlobs::prefetch(std::span<const Hash> names, int64_t job, const std::stop_token& stop) {
  const auto is_here = [&](const Hash& name) { return cache_.contains(name); };
  std::vector<Hash> absent(names.begin(), names.end());
  std::erase_if(absent, is_here);
  if (absent.empty()) return;

  // Neighbouring tasks want the same blobs, and each should cross the network once.
  std::unique_lock lock(mutex_);
  const auto none_on_the_way = [&] {
    return std::ranges::none_of(absent, [&](const Hash& name) { return on_the_way_.contains(name); });
  };
  if (!arrived_.wait(lock, stop, none_on_the_way)) throw Interrupted();
  std::erase_if(absent, [&](const Hash& name) { return is_here(name) || !on_the_way_.insert(name).second; });
  lock.unlock();

  const AtExit announce([&] {
    lock.lock();
    for (const Hash& name : absent) on_the_way_.erase(name);
    arrived_.notify_all();
  });
  if (!absent.empty()) download(absent, job, stop);
}

// A later command may have to send a farm a damaged input again. An embedded one imports its inputs afresh.
void FarmBlobs::store(const Hash& name, const Blob& blob) {
  cache_.keep(name, blob, shares_store() ? Save::kIfMemoryIsShort : Save::kNow);
}

void FarmBlobs::publish(const Hash& name, const Blob& blob, bool is_cheap, const std::stop_token& stop) {
  if (shares_store()) {
    options_.announce(name);
    cache_.keep(name, blob, is_cheap ? Save::kCheap : Save::kNow);
  } else {
    remember(name, blob);
    note_trouble_in([&] { connection_.upload({&name, 1}, [&](const Hash&) { return blob; }, stop); });
  }
}

Blob FarmBlobs::download(std::span<const Hash> names, int64_t job, const std::stop_token& stop) {
  Blob last;
  std::optional<Hash> missing;
  const auto receive = [&](const Hash& name, const Blob& blob) {
    last = blob;
    if (!blob) {
      missing = name;
      return;
    }
    try {
      cache_.keep(name, blob, options_.downloads);
    } catch (const DiskFull&) {
      // get() downloads it again if memory lets it go.
      remember(name, blob);
    }
  };
  note_trouble_in([&] { connection_.download(names, job, receive, stop); });
  if (missing || !last) throw MissingBlob(missing.value_or(names.back()));
  return last;
}

}  // namespace kiln
