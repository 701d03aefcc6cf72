#include "app/signals.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "core/waiting.h"

namespace kiln {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::atomic<int> received = 0;
sem_t arrival;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void on_signal(int number) {
  if (received.exchange(number) != 0) _exit(kInterruptedStatus);
  sem_post(&arrival);
}

void handle(int number, void (*handler)(int)) { std::ignore = std::signal(number, handler); }

}  // namespace

StopSignals::StopSignals() {
  sem_init(&arrival, 0, 0);
  handle(SIGINT, on_signal);
  handle(SIGTERM, on_signal);
  // A closed pipe or a limit on file size then shows as a failed write.
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
  thread_ = std::thread([this] {
    while (sem_wait(&arrival) != 0) {
    }
    if (received == 0) return;
    (received == SIGINT ? interrupt_ : terminate_).request_stop();
    either_.request_stop();
  });
}

StopSignals::~StopSignals() {
  sem_post(&arrival);
  thread_.join();
}

void sleep_until_stopped(const std::stop_token& stop) {
  while (sleep_unless_stopped(std::chrono::hours(1), stop)) {
  }
}

}  // namespace kiln
