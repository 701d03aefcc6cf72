#include "client/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "client/job_json.h"
#include "wire/messages.h"

namespace kiln {
namespace {

constexpr std::chrono::milliseconds kObstacleDelay{750};
constexpr int kWidestBar = 40;
constexpr int kUsualColumns = 80;

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualColumns;
}

void redraw(const std::string& line) { std::ignore = std::fputs(("\r" + line + "\x1b[K").c_str(), stderr); }

}  // namespace

Progress::Progress(const Console& console)
    : console_(console), on_terminal_(!console.quiet && isatty(STDERR_FILENO) == 1) {}

void Progress::show(const v1::JobStatus& status) {
  if (has_ended(status.state())) return;
  if (console_.progress && !console_.stream) Console::print_json(to_json(status));
  const bool paused = status.state() == v1::JOB_STATE_PAUSED;
  show_obstacle(paused ? fmt::format("waiting for `kiln resume {}`", status.id()) : status.note());
  if (!on_terminal_) return;
  std::string figures = fmt::format(" {:3}%  {}/{} tasks", static_cast<int>(100 * status.progress()),
                                    status.ran() + status.cached(), status.tasks());
  if (status.seconds_left() > 0) figures += fmt::format("  {} left", describe_seconds(status.seconds_left()));
  const int columns = terminal_columns() - 1;
  const int width = std::clamp(columns / 3, 1, kWidestBar);
  const int filled = std::clamp(static_cast<int>(status.progress() * width), 0, width);
  redraw(fmt::format("[{:<{}}]{}", std::string(filled, '#'), width, figures).substr(0, columns));
  drawn_ = true;
}

void Progress::show_obstacle(const std::string& obstacle) {
  if (obstacle != obstacle_) obstacle_due_ = Clock::now() + kObstacleDelay;
  obstacle_ = obstacle;
  if (obstacle.empty() || Clock::now() < obstacle_due_) return;
  obstacle_due_ = Clock::time_point::max();
  erase();
  // Waiting ends by itself. The rest need someone to act.
  if (obstacle.starts_with("waiting")) {
    console_.remark(obstacle);
  } else {
    Console::warn(obstacle);
  }
}

void Progress::erase() {
  if (std::exchange(drawn_, false)) redraw("");
}

}  // namespace kiln
