#pragma once

#include "client/console.h"
#include "core/waiting.h"
#include "proto/farm.pb.h"

namespace kiln {

// A bar with the time remaining, on a terminal. Elsewhere it only says why a job is held up.
class Progress {
 public:
  explicit Progress(const Console& console);
  ~Progress() { erase(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(const v1::JobStatus& status);
  // Said once, and only if it lasts.
  void show_obstacle(const std::string& obstacle);

 private:
  void erase();

  Console console_;
  bool on_terminal_;
  bool drawn_ = false;
  std::string obstacle_;
  Clock::time_point obstacle_due_ = Clock::time_point::max();
};

}  // namespace kiln
