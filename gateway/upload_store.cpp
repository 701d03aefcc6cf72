#include "gateway/upload_store.h"

#include <map>
#include <unordered_map>

#include "core/error.h"
#include "core/text.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using FileClock = fs::file_time_type::clock;

constexpr std::chrono::days kUnusedLife{30};
constexpr const char* kGone = "the gateway no longer has all of these files; send them again, or fewer of them";

void remove_older_than(const fs::path& folder, std::chrono::days age) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (const auto used = entry->last_write_time(error); !error && used < FileClock::now() - age)
      fs::remove_all(entry->path(), error);
  }
}

void note_use(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, FileClock::now(), ignored);
}

}  // namespace

// With room to spare, the largest upload does not evict its own first chunks.
UploadStore::UploadStore(fs::path folder, int64_t limit)
    : folder_(std::move(folder)), limit_(limit), chunks_(folder_, limit + limit / 4, CacheFolder::Hold::kNothing) {
  create_private_folder(folder_ / "requests", Durability::kCache);
  remove_older_than(folder_ / "requests", 3 * kUnusedLife);
  note_use(folder_);
}

void UploadStore::remove_unused(const fs::path& parent) { remove_older_than(parent, kUnusedLife); }

void UploadStore::put(const Hash& chunk, std::string bytes) {
  if (Hash::of(bytes) != chunk) throw InputError("a chunk was damaged on its way, or its file changed meanwhile");
  chunks_.save(chunk, std::make_shared<const std::string>(std::move(bytes)));
}

void UploadStore::for_each_chunk(const Hash& upload, const std::function<void(const Hash&)>& take) {
  std::unordered_map<Hash, int64_t> sizes;
  const auto size_of = [&](const Hash& chunk) {
    const auto [known, is_new] = sizes.emplace(chunk, 0);
    if (!is_new) return known->second;
    const std::optional<int64_t> size = chunks_.size(chunk);
    if (!size) throw InputError("{}", kGone);
    take(chunk);
    return known->second = *size;
  };
  const auto read_chunk = [&](const Hash& chunk) {
    size_of(chunk);
    std::string bytes = read_if_present(path_of(chunk)).value_or("");
    if (Hash::of(bytes) == chunk) return bytes;
    remove(chunk);
    throw InputError("{}", kGone);
  };
  // Frames are unpacked one at a time.
  std::map<std::optional<int>, int64_t> bytes_by_frame;
  for (const UploadedFile& file : Upload::read(upload, read_chunk).files) {
    int64_t& bytes = bytes_by_frame[file.frame];
    for (const Hash& chunk : file.chunks) bytes += size_of(chunk);
    if (bytes > limit_) throw InputError("these files take over {}, the gateway's limit", describe_bytes(limit_));
  }
}

bool UploadStore::is_whole(const Hash& upload) try {
  for_each_chunk(upload, [](const Hash&) {});
  return true;
} catch (const InputError&) {
  return false;
}

void UploadStore::link(const Hash& upload, const fs::path& folder) {
  note_use(folder_);
  for_each_chunk(upload, [&](const Hash& chunk) {
    std::error_code error;
    fs::create_hard_link(path_of(chunk), folder / chunk.hex(), error);
    if (error) throw Error("cannot prepare an import: {}", error.message());
  });
}

void UploadStore::keep_request(const std::string& key, const Value& request) const {
  write_private_file(folder_ / "requests" / Hash::of(key).hex(), request.dump(), Durability::kSurvivesPowerLoss);
}

Value UploadStore::recall_request(const std::string& key) const {
  return Value::parse(read_if_present(folder_ / "requests" / Hash::of(key).hex()).value_or("null"));
}

}  // namespace kiln
