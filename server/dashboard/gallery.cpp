#include "server/dashboard/gallery.h"

#include <algorithm>

namespace kiln {
namespace {

constexpr int64_t kMostBytes = int64_t{192} << 20;
constexpr size_t kMostPaintings = 1024;
constexpr size_t kMostLooks = 64;

}  // namespace

v1::WebReply Gallery::picture(const PictureKey& key, int64_t known_bytes) {
  const int starts = coordinator_.status(key.job).starts();
  const std::scoped_lock lock(mutex_);
  auto entry = entries_.find(key);
  // A job that starts again is planned again.
  if (entry == entries_.end() || entry->second.starts != starts) {
    entries_.erase(key);
    entry = entries_.emplace(key, Entry{Painting(coordinator_, key, look(key.job)), starts}).first;
  }
  entry->second.last_use = ++uses_;
  Painting& painting = entry->second.painting;
  v1::WebReply reply;
  reply.set_is_picture(true);
  reply.set_is_behind(!arena_.execute([&] { return painting.catch_up(); }));
  if (!reply.is_behind() || std::ssize(painting.jpeg()) != known_bytes) reply.set_body(painting.jpeg());
  trim();
  return reply;
}

Look Gallery::look(JobId job) {
  const std::scoped_lock lock(looks_mutex_);
  if (const auto known = looks_.find(job); known != looks_.end()) return known->second;
  if (looks_.size() == kMostLooks) looks_.clear();
  return looks_.emplace(job, Look(coordinator_.settings(job))).first->second;
}

void Gallery::trim() {
  int64_t bytes = 0;
  for (const auto& [key, entry] : entries_) bytes += entry.painting.bytes();
  while (bytes > kMostBytes || entries_.size() > kMostPaintings) {
    const auto oldest = std::ranges::min_element(entries_, {}, [](const auto& each) { return each.second.last_use; });
    bytes -= oldest->second.painting.bytes();
    entries_.erase(oldest);
  }
}

}  // namespace kiln
