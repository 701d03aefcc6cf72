#include "core/work_date.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace kiln {
namespace {

using std::chrono::nanoseconds;

// The time of the submission and that of the file's last change, in nanoseconds since 1970, and then the digest.
constexpr const char* kAttribute = "user.kiln.origin";

int64_t count(WorkDate date) { return nanoseconds(date.time_since_epoch()).count(); }

WorkDate to_date(const timespec& time) {
  // Nanoseconds overflow in the year 2262.
  constexpr time_t kFarthest = 9'000'000'000;
  return WorkDate(std::chrono::seconds(std::clamp(time.tv_sec, -kFarthest, kFarthest)) + nanoseconds(time.tv_nsec));
}

void set_modified(const std::filesystem::path& file, WorkDate date) {
  const std::array<timespec, 2> times{
      {{.tv_nsec = UTIME_OMIT}, {.tv_sec = count(date) / std::nano::den, .tv_nsec = count(date) % std::nano::den}}};
  utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

}  // namespace

void set_work_date(const std::filesystem::path& file, WorkDate submitted, const std::string& digest) {
  // Otherwise a file server would change the time when the last bytes reach it.
  set_modified(file, WorkDate::clock::now());
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return;
  const std::string record = fmt::format("{} {} {}", count(submitted), count(to_date(status.st_mtim)), digest);
  // Where files have no attributes, the time of the last change stands in.
  if (setxattr(file.c_str(), kAttribute, record.data(), record.size(), 0) != 0) set_modified(file, submitted);
}

Origin recorded_origin(const std::filesystem::path& file) {
  struct stat status{};
  std::array<char, 256> record{};
  if (stat(file.c_str(), &status) != 0 || getxattr(file.c_str(), kAttribute, record.data(), record.size() - 1) <= 0)
    return {};
  std::istringstream words(record.data());
  int64_t submitted = 0;
  int64_t written = 0;
  if (!(words >> submitted >> written) || written != count(to_date(status.st_mtim))) return {};
  Origin origin{WorkDate(nanoseconds(submitted))};
  words >> origin.digest;
  return origin;
}

// A date in the future comes from a wrong clock, and must not outrank every new render.
std::optional<WorkDate> work_date(const std::filesystem::path& file) {
  const std::optional<WorkDate> submitted = recorded_origin(file).submitted;
  if (submitted && *submitted <= WorkDate::clock::now()) return submitted;
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return std::nullopt;
  return std::min(to_date(status.st_mtim), to_date(status.st_ctim));
}

}  // namespace kiln
