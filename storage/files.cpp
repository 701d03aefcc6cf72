#include "storage/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/farm_errors.h"
#include "core/text.h"

namespace kiln {
namespace {

void sync_parent(const std::filesystem::path& path) {
  File(std::filesystem::absolute(path).parent_path(), O_RDONLY).sync();
}

}  // namespace

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) throw_file_error(path_, "open");
}

std::optional<File> File::open_existing(const std::filesystem::path& path) {
  File file;
  file.path_ = path;
  file.descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file.descriptor_ >= 0) return file;
  if (errno == ENOENT) return std::nullopt;
  throw_file_error(path, "open");
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

int64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_file_error(path_, "read");
  return status.st_size;
}

std::string File::read_all() const {
  // Pipes and the kernel's own files give no size.
  constexpr size_t kSpare = 256;
  std::string content(size() + kSpare, '\0');
  for (size_t filled = 0;;) {
    if (filled == content.size()) content.resize(filled * 2);
    const ssize_t count = read(descriptor_, &content[filled], content.size() - filled);
    if (count < 0 && errno != EINTR) throw_file_error(path_, "read");
    if (count > 0) filled += count;
    if (count == 0) {
      content.resize(filled);
      return content;
    }
  }
}

size_t File::read_at(int64_t offset, std::span<char> into) const {
  for (;;) {
    if (const ssize_t count = pread(descriptor_, into.data(), into.size(), offset); count >= 0) return count;
    if (errno != EINTR) throw_file_error(path_, "read");
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_file_error(path_, "write");
    if (count > 0) bytes.remove_prefix(count);
  }
}

void File::allocate(size_t bytes) const {
  errno = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes));
  if (errno != 0) throw_file_error(path_, "write");
}

void File::sync() const {
  if (fsync(descriptor_) != 0) throw_file_error(path_, "write");
}

void File::sync_data() const {
  if (fdatasync(descriptor_) != 0) throw_file_error(path_, "write");
}

bool File::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

void throw_file_error(const std::filesystem::path& path, std::string_view action) {
  const int code = errno;
  if (code == ENOSPC || code == EDQUOT || code == EFBIG)
    throw DiskFull("the disk that holds {} is full", path.parent_path().string());
  throw Error("{}: cannot {}: {}", path.string(), action, std::generic_category().message(code));
}

std::optional<std::string> read_if_present(const std::filesystem::path& path) {
  const std::optional<File> file = File::open_existing(path);
  return file ? std::optional(file->read_all()) : std::nullopt;
}

void write_private_file(const std::filesystem::path& path, std::string_view content, Durability durability) {
  write_private_file(path, [&](const File& file) { file.write(content); }, durability);
}

void write_private_file(const std::filesystem::path& path, const std::function<void(const File&)>& fill,
                        Durability durability) {
  const bool durable = durability == Durability::kSurvivesPowerLoss;
  const std::filesystem::path partial = path.parent_path() / fmt::format("{}{}", kPartialFilePrefix, random_hex(8));
  const File file(partial, O_WRONLY | O_CREAT | O_EXCL);
  try {
    fill(file);
    if (durable) file.sync();
    if (rename(partial.c_str(), path.c_str()) != 0) throw_file_error(path, "write");
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
  if (durable) sync_parent(path);
}

void create_private_folder(const std::filesystem::path& path, Durability durability) {
  if (std::error_code ignored; path.empty() || std::filesystem::is_directory(path, ignored)) return;
  create_private_folder(path.parent_path(), durability);
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_file_error(path, "create");
  if (durability == Durability::kSurvivesPowerLoss) sync_parent(path);
}

}  // namespace kiln
