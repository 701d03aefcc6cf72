#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace kiln {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Returns false, at once, if a stop is requested.
inline bool sleep_unless_stopped(Clock::duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

// Waits that double, from a moment up to a second.
class Backoff {
 public:
  bool wait(const std::stop_token& stop) {
    delay_ = std::min<Clock::duration>(2 * delay_, std::chrono::seconds(1));
    return sleep_unless_stopped(delay_, stop);
  }

 private:
  Clock::duration delay_ = std::chrono::milliseconds(25);
};

}  // namespace kiln
