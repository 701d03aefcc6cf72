#include "core/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "core/error.h"

namespace kiln {

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)), temporary_(path_) {
  // The extension stays, because some encoders choose their format by it.
  temporary_.replace_filename(fmt::format(".kiln-{:08x}{}", std::random_device()(), path_.extension().string()));
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ < 0) fail();
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  unlink(temporary_.c_str());
}

void AtomicFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
  write_back();
}

// Neither call waits or takes an error away from fsync, which still decides whether the file is whole.
void AtomicFile::write_back() {
  constexpr int64_t kStep = int64_t{4} << 20;
  // Pages this far behind are given back, so that a huge file reuses a few instead of filling the memory.
  constexpr int64_t kCached = int64_t{32} << 20;
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail();
  const int64_t end = status.st_size / kStep * kStep;
  if (end <= written_back_) return;
  sync_file_range(descriptor_, written_back_, end - written_back_, SYNC_FILE_RANGE_WRITE);
  written_back_ = end;
  if (end > kCached) posix_fadvise(descriptor_, 0, end - kCached, POSIX_FADV_DONTNEED);
}

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), path_.c_str()) != 0) fail();
}

void AtomicFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw Error("{}: cannot write: {}", path_.string(), cause);
}

}  // namespace kiln
