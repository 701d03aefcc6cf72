#pragma once

#include <stop_token>
#include <thread>

namespace kiln {

inline constexpr int kInterruptedStatus = 130;

// Turns SIGINT and SIGTERM into stop requests. A second signal ends the process at once. Only one may exist.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  std::stop_token interrupt() const { return interrupt_.get_token(); }
  std::stop_token terminate() const { return terminate_.get_token(); }
  std::stop_token either() const { return either_.get_token(); }

 private:
  std::stop_source interrupt_;
  std::stop_source terminate_;
  std::stop_source either_;
  std::thread thread_;
};

void sleep_until_stopped(const std::stop_token& stop);

}  // namespace kiln
