#include "image_io/isolated.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <memory>
#include <system_error>

#include "core/error.h"

namespace kiln {
namespace {

// The child's exit statuses. After the first two, its file holds the result or the message.
constexpr int kDone = 0;
constexpr int kRefused = 2;
constexpr int kFailed = 3;

[[noreturn]] void throw_system_error() {
  throw Error("cannot run a process to read a file: {}", std::generic_category().message(errno));
}

size_t mapped_bytes() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * getpagesize();
}

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

[[noreturn]] void finish(int status, std::string_view bytes, FILE* file) {
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
  _exit(written ? status : kFailed);
}

[[noreturn]] void run_child(const IsolatedLimits& limits, size_t mapped, const std::function<std::string()>& work,
                            FILE* file) {
  try {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Neither a core dump nor a library's remarks are of use to the user, and they would spoil --json.
    prctl(PR_SET_DUMPABLE, 0);
    const int nowhere = open("/dev/null", O_WRONLY);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
    lower_limit(RLIMIT_AS, mapped + limits.memory_bytes);
    lower_limit(RLIMIT_CPU, limits.processor_seconds);
    finish(kDone, work(), file);
  } catch (const InputError& error) {
    finish(kRefused, error.what(), file);
  } catch (...) {
    _exit(kFailed);
  }
}

}  // namespace

std::optional<std::string> run_isolated(const IsolatedLimits& limits, const std::function<std::string()>& work) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(memfd_create("isolated", MFD_CLOEXEC), "w+"), std::fclose);
  // A sandbox may let only this process see its size.
  const size_t mapped = mapped_bytes();
  const pid_t child = file ? fork() : -1;
  if (child < 0) throw_system_error();
  if (child == 0) run_child(limits, mapped, work, file.get());

  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child) throw_system_error();
  if (!WIFEXITED(status) || (WEXITSTATUS(status) != kDone && WEXITSTATUS(status) != kRefused)) return std::nullopt;
  std::string bytes(lseek(fileno(file.get()), 0, SEEK_END), '\0');
  if (std::fseek(file.get(), 0, SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) {
    throw_system_error();
  }
  if (WEXITSTATUS(status) == kRefused) throw InputError("{}", bytes);
  return bytes;
}

}  // namespace kiln
