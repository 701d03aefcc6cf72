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

struct Record {
  Origin origin;
  std::optional<WorkDate> written;
};

Record read_record(const std::filesystem::path& file) {
  std::array<char, 256> text{};
  if (getxattr(file.c_str(), kAttribute, text.data(), text.size() - 1) <= 0) return {};
  std::istringstream words(text.data());
  int64_t submitted = 0;
  int64_t written = 0;
  if (!(words >> submitted >> written)) return {};
  Record record{{WorkDate(nanoseconds(submitted))}, WorkDate(nanoseconds(written))};
  words >> record.origin.digest;
  return record;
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
  if (stat(file.c_str(), &status) != 0) return {};
  const Record record = read_record(file);
  return record.written == to_date(status.st_mtim) ? record.origin : Origin();
}

std::optional<WorkDate> work_date(const std::filesystem::path& file) {
  // Clocks differ by minutes, or by a time zone. A date further ahead must not be handed on from job to job.
  constexpr std::chrono::days kMostSkew{1};
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return std::nullopt;
  // A copy may bring a time from the future with it, but cannot set the second of these.
  const WorkDate changed = std::min(to_date(status.st_mtim), to_date(status.st_ctim));
  const Record record = read_record(file);
  const std::optional<WorkDate> submitted = record.origin.submitted;
  if (!submitted || *submitted > to_date(status.st_ctim) + kMostSkew) return changed;
  // An edit is later than the job, whatever the clocks say.
  return record.written == to_date(status.st_mtim) ? *submitted : std::max(changed, *submitted + nanoseconds(1));
}

WorkDate time_at(int new_file) {
  // That of FAT, which is the coarsest.
  constexpr std::chrono::seconds kResolution{2};
  struct stat status{};
  const WorkDate now = WorkDate::clock::now();
  if (fstat(new_file, &status) != 0) return now;
  return std::clamp(now, to_date(status.st_mtim), to_date(status.st_mtim) + kResolution);
}

}  // namespace kiln
