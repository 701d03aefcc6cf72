#include "wire/machine.h"

#include <sys/resource.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <fstream>
#include <utility>

#include "core/rect.h"
#include "storage/home.h"
#include "wire/limits.h"

namespace kiln {
namespace {

// Zero stands for a number that is absent, or is "max".
std::pair<int64_t, int64_t> numbers_in(const std::filesystem::path& file) {
  std::pair<int64_t, int64_t> numbers;
  std::ifstream(file) >> numbers.first >> numbers.second;
  return numbers;
}

void apply_group(const std::filesystem::path& group, Allowance& allowance) {
  const std::pair version_1(numbers_in(group / "cpu.cfs_quota_us").first,
                            numbers_in(group / "cpu.cfs_period_us").first);
  for (const auto& [quota, period] : {version_1, numbers_in(group / "cpu.max")}) {
    if (quota <= 0 || period <= 0) continue;
    allowance.threads = static_cast<int>(std::min<int64_t>(allowance.threads, ceil_divide(quota, period)));
  }
  for (const char* file : {"memory.limit_in_bytes", "memory.max"}) {
    if (const int64_t bytes = numbers_in(group / file).first; bytes > 0)
      allowance.memory = std::min(allowance.memory, bytes);
  }
}

}  // namespace

Allowance Allowance::of_this_process(const std::filesystem::path& root) {
  Allowance allowance{std::min(tbb::info::default_concurrency(), limits::kWorkerThreads),
                      int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE)};
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, with no controllers in version 2.
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory" && !(controllers + ",").starts_with("cpu,")) continue;
    // A group is bound by the limits of those above it. In a container the top one is its own.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    apply_group(group, allowance);
    for (const auto& part : std::filesystem::path(path).relative_path()) apply_group(group /= part, allowance);
  }
  return allowance;
}

int64_t memory_cap() {
  constexpr double kUnlimitedGigabytes = 1e6;
  return size_cap("KILN_MEMORY_GB", kUnlimitedGigabytes);
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

void raise_file_limit() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace kiln
