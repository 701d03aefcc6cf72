#include "storage/folder_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln {
namespace {

constexpr std::string_view kFormat = "1\n";
constexpr std::chrono::hours kAbandonedAfter{1};
// Small enough to stay in the CPU's cache while it is hashed and copied.
constexpr int64_t kPieceBytes = 128 << 10;

void mark_used(const std::filesystem::path& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

std::optional<BlobInfo> info_of(const std::filesystem::path& path, const Hash& name) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto changed = std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  return BlobInfo{name, status.st_size, BlobInfo::Time(changed)};
}

}  // namespace

FolderStore::FolderStore(std::filesystem::path folder, Durability durability)
    : folder_(std::move(folder)), durability_(durability) {
  // A cache's stamp can be empty after a power cut.
  const std::string format = read_if_present(folder_ / "format").value_or("");
  if (format != kFormat) {
    if (!format.empty() && format[0] != '\0') throw Error("{} was written by a newer Kiln", folder_.string());
    create_private_folder(folder_, durability);
    write_private_file(folder_ / "format", kFormat, durability);
  }
  // The last owner may have been killed between naming a file and syncing the name.
  if (durability == Durability::kSurvivesPowerLoss) File(folder_, O_RDONLY).sync();
}

std::optional<BlobStream> FolderStore::read(const Hash& name, ByteRange range) {
  mark_used(path_of(name));
  return read_blob_file(path_of(name), range);
}

std::optional<BlobStream> read_blob_file(const std::filesystem::path& path, ByteRange range) {
  std::optional<File> found = File::open_existing(path);
  if (!found) return std::nullopt;
  range = range.within(found->size());
  return BlobStream(range.length,
                    [file = std::make_shared<File>(*std::move(found)), offset = range.offset,
                     buffer = std::string(std::min(range.length, kPieceBytes), '\0')](size_t most) mutable {
                      const size_t count = file->read_at(offset, {buffer.data(), std::min(most, buffer.size())});
                      offset += static_cast<int64_t>(count);
                      return std::string_view(buffer.data(), count);
                    });
}

void FolderStore::write(const Hash& name, BlobStream content) {
  const auto fill = [&](const File& file) {
    while (content.left() > 0) file.write(content.next());
  };
  write_private_file(path_of(name), fill, durability_);
}

std::optional<int64_t> FolderStore::size(const Hash& name) {
  const std::optional<BlobInfo> blob = info(name);
  if (!blob) return std::nullopt;
  mark_used(path_of(name));
  return blob->size;
}

void FolderStore::remove(const Hash& name) { unlink(path_of(name).c_str()); }

std::vector<BlobInfo> FolderStore::list() {
  std::vector<BlobInfo> blobs;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::string file = entry.path().filename();
    const std::optional<BlobInfo> blob = info_of(entry.path(), names_a_blob(file) ? Hash::from_hex(file) : Hash());
    if (!blob) continue;
    if (names_a_blob(file)) blobs.push_back(*blob);
    const bool may_be_in_use =
        durability_ == Durability::kCache && BlobInfo::Time::clock::now() - blob->last_use < kAbandonedAfter;
    if (file.starts_with(kPartialFilePrefix) && !may_be_in_use) unlink(entry.path().c_str());
  }
  return blobs;
}

std::optional<int64_t> FolderStore::free_bytes() {
  std::error_code unknown;
  const std::filesystem::space_info disk = std::filesystem::space(folder_, unknown);
  // Some network file systems report no size at all.
  return unknown || disk.capacity == 0 ? std::nullopt : std::optional<int64_t>(disk.available);
}

std::optional<BlobInfo> FolderStore::info(const Hash& name) const { return info_of(path_of(name), name); }

}  // namespace kiln
