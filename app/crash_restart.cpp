#include "app/crash_restart.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "core/text.h"
#include "storage/home.h"

namespace kiln {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
// Holds the run that crashed, a colon, and the cause.
constexpr const char* kVariable = "KILN_CRASHED";

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::atomic<CrashRestart*> armed = nullptr;

}  // namespace

CrashRestart::CrashRestart(WorkerOptions& options, char** words)
    : program_(std::filesystem::read_symlink("/proc/self/exe")), words_(words) {
  const std::string crash = environment_variable(kVariable).value_or("");
  if (const size_t colon = crash.find(':'); colon != std::string::npos) {
    options.hello.set_crashed_run(printable_line(crash.substr(0, colon)));
    options.hello.set_crash(printable_line(crash.substr(colon + 1)));
    options.log.warn("restarted after a crash", {{"cause", options.hello.crash()}});
  }
  const std::string run = random_hex(16);
  options.hello.mutable_profile()->set_run(run);
  for (const int number : kCrashSignals)
    notes_.at(number) = fmt::format("{}={}:SIG{}", kVariable, run, sigabbrev_np(number));
  notes_.at(SIGKILL) = fmt::format("{}={}:out of memory", kVariable, run);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(kVariable)) environment_.push_back(*entry);
  }
  environment_.push_back(nullptr);

  // A crash before any kernel has run would only happen again.
  options.run_kernel = [this, inner = options.run_kernel](const std::string& kernel, const KernelCall& call) {
    std::call_once(once_, [&] { arm(); });
    return inner(kernel, call);
  };
}

void CrashRestart::disarm() { armed = nullptr; }

void CrashRestart::on_memory_exhausted() { restart_if_armed(SIGKILL); }

void CrashRestart::restart_if_armed(int number) {
  if (CrashRestart* restart = armed) {
    restart->environment_[0] = restart->notes_[number].data();
    execve(restart->program_.c_str(), restart->words_, restart->environment_.data());
  }
}

void CrashRestart::on_crash(int number) {
  restart_if_armed(number);
  std::ignore = std::signal(number, SIG_DFL);
  std::ignore = std::raise(number);
}

void CrashRestart::arm() {
  armed = this;
  struct sigaction action{};
  action.sa_handler = on_crash;
  // Otherwise the new program would begin with the signal blocked.
  action.sa_flags = SA_NODEFER;
  for (const int number : kCrashSignals) sigaction(number, &action, nullptr);
}

}  // namespace kiln
