#include "core/atomic_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <random>

#include "core/error.h"
#include "core/hash.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHiddenPrefix = ".kiln-";
constexpr std::string_view kHiddenExtension = ".partial";

[[noreturn]] void cannot_write(const fs::path& path, int code) {
  throw Error("{}: cannot write: {}", path.string(), std::generic_category().message(code));
}

fs::path nearest_folder(const fs::path& file) {
  fs::path folder = file.parent_path();
  for (std::error_code ignored; !fs::exists(folder, ignored) && folder.has_relative_path();)
    folder = folder.parent_path();
  return folder;
}

// Equal for processes that can see each other's ids.
std::string local_prefix() {
  utsname machine{};
  uname(&machine);
  std::error_code ignored;
  const std::string ids = fs::read_symlink("/proc/self/ns/pid", ignored);
  return fmt::format("{}{:.8}-", kHiddenPrefix, Hash::of(machine.nodename + ids).hex());
}

std::string hidden_name() {
  return fmt::format("{}{}-{:08x}{}", local_prefix(), getpid(), std::random_device()(), kHiddenExtension);
}

bool is_abandoned(const fs::path& file) {
  // Nothing else tells whether another machine is still at work, and a paused job may hold a video open for days.
  constexpr std::chrono::days kForeignPatience{7};
  const std::string name = file.filename();
  if (!name.starts_with(kHiddenPrefix) || !name.ends_with(kHiddenExtension)) return false;
  if (const std::string local = local_prefix(); name.starts_with(local)) {
    pid_t writer = 0;
    std::from_chars(&name[local.size()], std::to_address(name.end()), writer);
    return writer > 0 && kill(writer, 0) != 0 && errno == ESRCH;
  }
  std::error_code error;
  const fs::file_time_type changed = fs::last_write_time(file, error);
  return !error && fs::file_time_type::clock::now() - changed > kForeignPatience;
}

}  // namespace

// Each step is refused by some file system, or to some user, and the content matters more.
void copy_permissions(const fs::path& from, int to) {
  constexpr const char* kAccessList = "system.posix_acl_access";
  struct stat old{};
  if (stat(from.c_str(), &old) != 0) return;
  if (fchown(to, old.st_uid, old.st_gid) != 0) std::ignore = fchown(to, -1, old.st_gid);
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = getxattr(from.c_str(), kAccessList, list.data(), list.size()); size > 0) {
    fsetxattr(to, kAccessList, list.data(), size, 0);
  } else {
    fremovexattr(to, kAccessList);
  }
  // A folder's other bits govern what is made in it. A file's would give new content the old one's rights.
  fchmod(to, old.st_mode & (S_ISDIR(old.st_mode) ? ALLPERMS : ACCESSPERMS));
}

// Not every file system can, nor can a folder that may be written but not read.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

fs::path resolve_output(const fs::path& path) try {
  // weakly_canonical stops at a link to something that is yet to be made.
  constexpr int kMostLinks = 40;
  fs::path resolved = fs::absolute(path);
  for (int links = 0; links < kMostLinks; ++links) {
    resolved = fs::weakly_canonical(resolved);
    const fs::path folder = nearest_folder(resolved);
    const fs::path rest = resolved.lexically_relative(folder);
    const fs::path first = folder / *rest.begin();
    if (!fs::is_symlink(first)) return resolved;
    const fs::path beyond = resolved.lexically_relative(first);
    resolved = folder / fs::read_symlink(first);
    if (beyond != ".") resolved /= beyond;
  }
  cannot_write(path, ELOOP);
} catch (const fs::filesystem_error& error) {
  cannot_write(path, error.code().value());
}

void remove_abandoned_files(const fs::path& path) {
  std::error_code error;
  for (fs::directory_iterator entry(nearest_folder(resolve_output(path)), error), end; entry != end;
       entry.increment(error)) {
    if (is_abandoned(entry->path())) unlink(entry->path().c_str());
  }
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)), target_(resolve_output(path_)) {
  for (const fs::path& part : target_) {
    if (part.native().size() > NAME_MAX) cannot_write(path_, ENAMETOOLONG);
  }
  // What replaces a private file is private from the start.
  struct stat old{};
  const mode_t mode = stat(target_.c_str(), &old) == 0 ? (old.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR : DEFFILEMODE;
  const fs::path folder = nearest_folder(target_);
  if (access("/proc/self/fd", X_OK) == 0) descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor_ >= 0) {
    temporary_ = fmt::format("/proc/self/fd/{}", descriptor_);
    return;
  }
  temporary_ = hidden_ = folder / hidden_name();
  descriptor_ = open(hidden_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail();
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!hidden_.empty()) unlink(hidden_.c_str());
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

void AtomicFile::commit(const Origin& origin) {
  if (origin.submitted) set_work_date(temporary_, *origin.submitted, origin.digest);
  copy_permissions(target_, descriptor_);
  if (fsync(descriptor_) != 0) fail();
  const fs::path existing = nearest_folder(target_);
  std::error_code error;
  if (fs::create_directories(target_.parent_path(), error); error) cannot_write(path_, error.value());
  publish();
  for (fs::path made = target_; made != existing && made.has_relative_path(); made = made.parent_path())
    sync_folder(made.parent_path());
}

void AtomicFile::publish() {
  if (hidden_.empty()) {
    const auto link_as = [&](const fs::path& name) {
      return linkat(AT_FDCWD, temporary_.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(target_)) return;
    // Only a file that has a name can replace another.
    hidden_ = target_.parent_path() / hidden_name();
    if (!link_as(hidden_)) fail();
  }
  if (rename(hidden_.c_str(), target_.c_str()) != 0) fail();
}

void AtomicFile::fail() const { cannot_write(path_, errno); }

}  // namespace kiln
