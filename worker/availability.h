#pragma once

#include <bitset>
#include <ctime>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/waiting.h"

// When a workstation may work for the farm.
namespace kiln {

class WorkingHours {
 public:
  // Each is hours, days or both, such as "19:00-08:00", "sat,sun" or "mon-fri 19-8". Hours that pass midnight belong to
  // the day on which they begin. With none, every hour counts. Throws InputError.
  explicit WorkingHours(const std::vector<std::string>& periods);

  bool includes(const std::tm& local_time) const;

 private:
  void add(const std::string& period);

  // From the start of Sunday.
  std::bitset<size_t{7} * 24 * 60> minutes_;
};

// Watches how much processor time programs of ordinary priority use. A worker that has lowered its own is not one.
class IdleWatch {
 public:
  explicit IdleWatch(Seconds quiet_time, std::filesystem::path counters = "/proc/stat");

  // Whether they have been quiet for that long. Ask about once a second.
  bool is_idle(Clock::time_point now);

 private:
  Seconds used_so_far() const;

  Seconds quiet_time_;
  std::filesystem::path counters_;
  std::optional<Clock::time_point> sampled_;
  Seconds used_{};
  bool was_busy_ = true;
  Clock::time_point last_in_use_;
};

// Call it before the worker starts its threads, since it lowers the priority of those to come. What it returns says
// why the worker should take no tasks now, or is empty.
std::function<std::string()> workstation_rules(const std::vector<std::string>& hours, std::optional<Seconds> when_idle);

}  // namespace kiln
