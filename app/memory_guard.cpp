#include <malloc.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <string>

#include "app/memory.h"
#include "core/waiting.h"

namespace kiln {
namespace {

// Of the allowance. It covers page tables, and what is taken between two looks.
constexpr int kMarginDivisor = 25;
// No thread faults pages in faster than this many bytes a second.
constexpr double kFastestGrowth = 4e9;
constexpr Seconds kSoonestLook{0.002};
constexpr Seconds kLatestLook{0.5};

// Reads lines such as "RssAnon:  1024 kB".
std::map<std::string, int64_t> bytes_by_name(const char* path) {
  std::map<std::string, int64_t> sizes;
  std::ifstream file(path);
  for (std::string name, rest; file >> name && std::getline(file, rest);) {
    if (rest.ends_with(" kB")) sizes[name] = std::stoll(rest) << 10;
  }
  return sizes;
}

}  // namespace

MemoryUse MemoryUse::now() {
  auto machine = bytes_by_name("/proc/meminfo");
  return {bytes_by_name("/proc/self/status")["RssAnon:"], machine["MemAvailable:"], machine["SwapFree:"]};
}

int64_t MemoryLimits::headroom(const MemoryUse& use) const {
  int64_t free = allowance - use.own;
  // When the whole machine runs short, it is the largest process that is killed.
  if (use.own > allowance / 2) free = std::min(free, use.machine_available);
  return std::min(free + use.swap_free - allowance / kMarginDivisor, cap - use.own);
}

std::jthread guard_memory(MemoryLimits limits, int threads, std::function<void()> on_exhausted) {
  return std::jthread([limits, threads, on_exhausted = std::move(on_exhausted)](const std::stop_token& stop) {
    Seconds wait{};
    do {
      int64_t headroom = limits.headroom(MemoryUse::now());
      // What has been freed and kept is no reason to give up.
      if (headroom < 0 && malloc_trim(0) != 0) headroom = limits.headroom(MemoryUse::now());
      if (headroom < 0) on_exhausted();
      const Seconds soonest_end(static_cast<double>(headroom) / (threads * kFastestGrowth));
      wait = headroom < 0 ? kLatestLook : std::clamp(soonest_end, kSoonestLook, kLatestLook);
    } while (sleep_unless_stopped(std::chrono::duration_cast<Clock::duration>(wait), stop));
  });
}

}  // namespace kiln
