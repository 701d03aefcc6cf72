#include "wire/rpc/farm_blobs.h"

#include <algorithm>

#include "core/at_exit.h"
#include "core/farm_errors.h"
#include "core/image.h"

namespace kiln {

Hash FarmBlobs::name_of(std::string_view content) {
  const bool is_tile = content.starts_with(std::string_view(kTileFormat.data(), kTileFormat.size()));
  return is_tile && shares_store() ? cache_.name_quickly(content) : Hash::of(content);
}

Blob FarmBlobs::find_here(const Hash& name) {
  return memory_.find_or_load(name, [&] { return cache_.read(name); });
}

Blob FarmBlobs::get(const Hash& name, int64_t job, const std::stop_token& stop) {
  Blob blob = find_here(name);
  return blob ? blob : download({&name, 1}, job, stop);
}

void FarmBlobs::prefetch(std::span<const Hash> names, int64_t job, const std::stop_token& stop) {
  const auto is_here = [&](const Hash& name) { return memory_.find(name) || cache_.size(name); };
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

void FarmBlobs::store(const Hash& name, const Blob& blob) {
  memory_.keep(name, blob);
  if (shares_store()) {
    cache_.keep_briefly(name, blob, FleetingBlobs::Use::kThisRunOnly);
  } else {
    // A later command may have to send a damaged input again.
    cache_.write(name, *blob);
  }
}

void FarmBlobs::publish(const Hash& name, const Blob& blob, bool is_cheap, const std::stop_token& stop) {
  memory_.keep(name, blob);
  if (!shares_store()) {
    connection_.upload({&name, 1}, [&](const Hash&) { return blob; }, stop);
    return;
  }
  cache_.await_record(name);
  if (is_cheap) {
    cache_.keep_briefly(name, blob);
  } else {
    cache_.write(name, *blob);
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
    memory_.keep(name, blob);
    try {
      cache_.keep_briefly(name, blob);
    } catch (const DiskFull&) {  // NOLINT(bugprone-empty-catch): get() downloads it again if memory lets it go.
    }
  };
  connection_.download(names, job, receive, stop);
  if (missing || !last) throw MissingBlob(missing.value_or(names.back()));
  return last;
}

}  // namespace kiln
