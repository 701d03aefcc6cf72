#include "storage/blob_folder.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "storage/quick_name.h"

namespace kiln {
namespace {

constexpr std::string_view kFormat = "1\n";
constexpr std::chrono::hours kAbandonedAfter{1};
constexpr size_t kMostChecksums = 1 << 18;

struct Entry {
  BlobFolder::Time last_use;
  Hash name;
  int64_t size = 0;
};

void mark_used(const std::filesystem::path& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

uint32_t checksum_of(std::string_view content) { return libdeflate_crc32(0, content.data(), content.size()); }

bool names_a_blob(const std::string& file) {
  return file.size() == 2 * sizeof(Hash) && file.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Also deletes what writers that died left behind.
std::vector<Entry> survey(const std::filesystem::path& folder) {
  std::vector<Entry> entries;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::error_code gone;
    const std::string name = file.path().filename();
    const auto size = static_cast<int64_t>(file.file_size(gone));
    const BlobFolder::Time last_use = file.last_write_time(gone);
    if (gone) continue;
    if (names_a_blob(name)) entries.push_back({last_use, Hash::from_hex(name), size});
    if (name.starts_with(kPartialFilePrefix) && BlobFolder::Time::clock::now() - last_use > kAbandonedAfter) {
      unlink(file.path().c_str());
    }
  }
  return entries;
}

}  // namespace

BlobFolder::BlobFolder(std::filesystem::path folder, Durability durability)
    : folder_(std::move(folder)), durability_(durability) {
  // A cache's stamp can be empty after a power cut.
  const std::string format = read_if_present(folder_ / "format").value_or("");
  if (format == kFormat) return;
  if (!format.empty() && format[0] != '\0') throw Error("{} was written by a newer Kiln", folder_.string());
  create_private_folder(folder_, durability);
  write_private_file(folder_ / "format", kFormat, durability);
}

Blob BlobFolder::read(const Hash& name) {
  const std::filesystem::path path = path_of(name);
  std::optional<std::string> content = read_if_present(path);
  if (!content) return nullptr;
  if (!is_whole(name, *content)) {
    unlink(path.c_str());
    return nullptr;
  }
  mark_used(path);
  return std::make_shared<const std::string>(std::move(*content));
}

void BlobFolder::write(const Hash& name, std::string_view content) {
  const std::filesystem::path path = path_of(name);
  if (durability_ == Durability::kCache) note_checksum(name, content);
  // A durable write is always repeated: whoever made the file may not have synced its name yet.
  if (durability_ == Durability::kCache && read_if_present(path) == content) {
    mark_used(path);
    return;
  }
  write_private_file(path, content, durability_);
  bytes_ += std::ssize(content);
}

std::optional<int64_t> BlobFolder::size(const Hash& name) const {
  const std::filesystem::path path = path_of(name);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  mark_used(path);
  return status.st_size;
}

bool BlobFolder::contains(const Hash& name) const { return access(path_of(name).c_str(), F_OK) == 0; }

void BlobFolder::note_checksum(const Hash& name, std::string_view content) {
  const uint32_t checksum = checksum_of(content);
  const std::scoped_lock lock(checksums_mutex_);
  if (checksums_.size() == kMostChecksums) checksums_.clear();
  checksums_[name] = checksum;
}

bool BlobFolder::is_whole(const Hash& name, std::string_view content) {
  std::unique_lock lock(checksums_mutex_);
  const std::optional<uint32_t> known = checksums_.contains(name) ? std::optional(checksums_.at(name)) : std::nullopt;
  lock.unlock();
  if (known) return checksum_of(content) == *known;
  return (durability_ == Durability::kCache && quick_name(name, content) == name) || Hash::of(content) == name;
}

void BlobFolder::trim(int64_t bytes, const std::function<bool(const Hash&, Time)>& may_go) {
  const int64_t counted = bytes_;
  std::vector<Entry> entries = survey(folder_);
  std::ranges::sort(entries, {}, &Entry::last_use);
  int64_t held = 0;
  for (const Entry& entry : entries) held += entry.size;
  for (const Entry& entry : entries) {
    if (held <= bytes) break;
    if (may_go(entry.name, entry.last_use) && unlink(path_of(entry.name).c_str()) == 0) held -= entry.size;
  }
  bytes_ += held - counted;
}

}  // namespace kiln
