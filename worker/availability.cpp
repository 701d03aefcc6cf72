#include "worker/availability.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <regex>
#include <utility>

#include "core/error.h"
#include "core/suggest.h"
#include "core/text.h"

namespace kiln {
namespace {

constexpr int kDay = 24 * 60;
constexpr std::array<std::string_view, 7> kDays{"sunday",   "monday", "tuesday", "wednesday",
                                                "thursday", "friday", "saturday"};
// A desktop that no one is at uses less than this many cores. It must be passed in two samples in a row.
constexpr double kBusyCores = 0.5;
constexpr Seconds kSamplePeriod{0.9};
constexpr int kLowestPriority = 19;

[[noreturn]] void refuse(const std::string& period) {
  throw InputError(R"(--hours takes hours, days or both, such as 19:00-08:00 or "sat-sun 0-24", but found {})",
                   in_quotes(period));
}

std::bitset<7> parse_days(const std::string& list, const std::string& period) {
  const auto day_named = [&](const std::string& name) {
    const auto* day = std::ranges::find_if(kDays, [&](std::string_view whole) { return whole.starts_with(name); });
    if (day == kDays.end() || name.size() < 3) refuse(period);
    return day - kDays.begin();
  };
  std::bitset<7> days;
  const std::regex range("([a-z]+)(?: *- *([a-z]+))?");
  for (std::sregex_iterator match(list.begin(), list.end(), range), end; match != end; ++match) {
    const auto last = day_named(match->str((*match)[2].matched ? 2 : 1));
    for (auto day = day_named(match->str(1)); day != last; day = (day + 1) % 7) days.set(day);
    days.set(last);
  }
  return days;
}

}  // namespace

WorkingHours::WorkingHours(const std::vector<std::string>& periods) {
  if (periods.empty()) minutes_.set();
  for (const std::string& period : periods) add(period);
}

void WorkingHours::add(const std::string& period) {
  constexpr size_t kLongest = 200;
  const std::regex form(R"( *([a-z]+(?: *[-,] *[a-z]+)*)? *(?:(\d\d?)(?::([0-5]\d))? *- *(\d\d?)(?::([0-5]\d))?)? *)");
  const std::string text = lower_case(period);
  std::smatch parts;
  if (text.size() > kLongest || !std::regex_match(text, parts, form) || (!parts[1].matched && !parts[2].matched))
    refuse(period);
  const auto minute_at = [&](int part) {
    return 60 * std::stoi('0' + parts.str(part)) + std::stoi('0' + parts.str(part + 1));
  };
  const int begin = minute_at(2);
  const int end = parts[2].matched ? minute_at(4) : kDay;
  if (begin >= kDay || end > kDay || begin == end) refuse(period);
  const std::bitset<7> days = parts[1].matched ? parse_days(parts[1], period) : std::bitset<7>().set();
  for (int day = 0; day < 7; ++day) {
    for (int minute = begin; days[day] && minute < (end > begin ? end : end + kDay); ++minute)
      minutes_.set((day * kDay + minute) % minutes_.size());
  }
}

bool WorkingHours::includes(const std::tm& local_time) const {
  return minutes_.test(local_time.tm_wday * kDay + local_time.tm_hour * 60 + local_time.tm_min);
}

IdleWatch::IdleWatch(Seconds quiet_time, std::filesystem::path counters)
    : quiet_time_(quiet_time), counters_(std::move(counters)), used_(used_so_far()) {}

// The first number is the time in user mode, without that of programs whose priority is lowered.
Seconds IdleWatch::used_so_far() const {
  std::string label;
  double ticks = 0;
  if (!(std::ifstream(counters_) >> label >> ticks)) throw Error("--when-idle needs {}", counters_.string());
  return Seconds(ticks / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

bool IdleWatch::is_idle(Clock::time_point now) {
  if (!sampled_) sampled_ = last_in_use_ = now;
  if (now - *sampled_ >= kSamplePeriod) {
    const Seconds used = used_so_far();
    const bool is_busy = (used - std::exchange(used_, used)) / (now - *sampled_) > kBusyCores;
    if (std::exchange(was_busy_, is_busy) && is_busy) last_in_use_ = now;
    sampled_ = now;
  }
  return *sampled_ > last_in_use_ && now - last_in_use_ >= quiet_time_;
}

std::function<std::string()> workstation_rules(const std::vector<std::string>& hours,
                                               std::optional<Seconds> when_idle) {
  std::optional<IdleWatch> watch;
  if (when_idle) watch.emplace(*when_idle);
  if (when_idle || !hours.empty()) setpriority(PRIO_PROCESS, 0, kLowestPriority);
  return [allowed = WorkingHours(hours), watch]() mutable -> std::string {
    const bool is_idle = !watch || watch->is_idle(Clock::now());
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    if (!allowed.includes(local)) return "it is outside its hours";
    return is_idle ? "" : "its machine is in use";
  };
}

}  // namespace kiln
