#include "gateway/sandbox.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <poll.h>
#include <seccomp.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <memory>
#include <ranges>
#include <vector>

#include "core/farm_errors.h"
#include "core/text.h"
#include "core/waiting.h"
#include "storage/home.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr int kWatchMilliseconds = 100;
constexpr int64_t kBlockBytes = 4096;

constexpr uint64_t kReadRights = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kWriteRights = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
                                  LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                                  LANDLOCK_ACCESS_FS_REMOVE_DIR;
// All that the first Landlock knows. What later ones add, such as truncating, is left to the filter.
constexpr uint64_t kAllRights = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;

// Whatever their arguments. A name that this architecture lacks is passed over.
constexpr std::string_view kAllowedCalls =
    "read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 ftruncate fsync fdatasync fadvise64 flock "
    "stat lstat fstat newfstatat statx fstatfs access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir "
    "mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 memfd_create "
    "brk mmap munmap mremap mprotect madvise membarrier futex set_robust_list rseq wait4 exit exit_group "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall sched_yield sched_getaffinity getcpu "
    "nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time getrusage getrandom sysinfo uname "
    "getpid gettid getuid geteuid getgid getegid";

void require(bool succeeded, const char* step) {
  if (!succeeded) throw Error("cannot confine an import ({}): {}", step, std::generic_category().message(errno));
}

// A sanitizer has mapped terabytes already.
rlim_t data_bytes() {
  constexpr int kDataField = 6;
  std::ifstream sizes("/proc/self/statm");
  rlim_t pages = 0;
  for (int field = 0; field < kDataField; ++field) sizes >> pages;
  return pages * getpagesize();
}

void limit_resources(rlim_t memory_bytes, rlim_t disk_bytes) {
  const auto limit = [](int resource, rlim_t most) {
    rlimit current{};
    getrlimit(resource, &current);
    current.rlim_cur = current.rlim_max = std::min(current.rlim_max, most);
    require(setrlimit(resource, &current) == 0, "limits");
  };
  limit(RLIMIT_DATA, data_bytes() + memory_bytes);
  limit(RLIMIT_FSIZE, disk_bytes);
  limit(RLIMIT_CORE, 0);
  // If the machine runs short all the same, this goes first.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "privileges");
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  require(syscall(SYS_capset, &header, none.data()) == 0, "capabilities");
}

// Some importers are loaded only when a file needs them.
std::vector<std::string> library_folders() {
  void* program = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  require(dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0, "libraries");
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  require(dlinfo(program, RTLD_DI_SERINFO, storage.data()) == 0, "libraries");
  std::vector<std::string> folders;
  for (const Dl_serpath& path : std::span(&storage[0].dls_serpath[0], size.dls_cnt))
    folders.emplace_back(path.dls_name);
  return folders;
}

void limit_files() {
  const landlock_ruleset_attr handled{.handled_access_fs = kAllRights};
  const auto rules = static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
  require(rules >= 0, "it needs Linux 5.13 or later, with Landlock turned on");
  const auto allow = [&](const std::string& path, uint64_t rights) {
    // It stays open, or /proc could forget the very file that the rule names.
    const landlock_path_beneath_attr rule{.allowed_access = rights, .parent_fd = open(path.c_str(), O_PATH)};
    require(rule.parent_fd < 0 || syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
            "Landlock");
  };
  allow("in", kReadRights);
  allow("out", kReadRights | kWriteRights);
  for (const std::string& folder : library_folders()) allow(folder, kReadRights);
  for (const char* folder : {"/usr/share/gdal", "/usr/share/proj", "/sys/devices/system/cpu"})
    allow(folder, kReadRights);
  for (const char* file : {"/etc/ld.so.cache", "/proc/self/statm", "/dev/urandom"})
    allow(file, LANDLOCK_ACCESS_FS_READ_FILE);
  allow("/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
  require(syscall(SYS_landlock_restrict_self, rules, 0) == 0, "Landlock");
  close(rules);
}

void limit_system_calls() {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
  const auto add = [&](uint32_t action, const std::string& name, std::initializer_list<scmp_arg_cmp> tests) {
    const int call = seccomp_syscall_resolve_name(name.c_str());
    require(call < 0 || seccomp_rule_add_array(filter.get(), action, call, tests.size(), tests.begin()) == 0,
            "seccomp");
  };
  const auto allow_if = [&](const char* name, unsigned argument, uint64_t mask, uint64_t value) {
    add(SCMP_ACT_ALLOW, name, {{argument, SCMP_CMP_MASKED_EQ, mask, value}});
  };
  for (const auto name : std::views::split(kAllowedCalls, ' ')) add(SCMP_ACT_ALLOW, {name.begin(), name.end()}, {});
  // A file that is opened only for reading can be truncated too.
  allow_if("openat", 2, O_TRUNC, 0);
  for (const int mode : {O_WRONLY, O_RDWR}) allow_if("openat", 2, O_ACCMODE, mode);
  for (const int command : {F_GETFD, F_SETFD, F_GETFL, F_DUPFD_CLOEXEC, F_GETLK, F_SETLK})
    allow_if("fcntl", 1, UINT32_MAX, command);
  for (const int option : {PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_NAME}) allow_if("prctl", 0, UINT32_MAX, option);
  allow_if("prlimit64", 0, UINT32_MAX, 0);
  allow_if("tgkill", 0, UINT32_MAX, getpid());
  allow_if("clone", 0, CLONE_NEWUSER | CLONE_PARENT, 0);
  // Its flags are out of the filter's sight. With this answer, the C library uses clone.
  add(SCMP_ACT_ERRNO(ENOSYS), "clone3", {});
  require(seccomp_load(filter.get()) == 0, "seccomp");
}

// Even an empty file costs the disk something.
int64_t bytes_under(const fs::path& folder) {
  int64_t total = 0;
  std::error_code changing;
  for (fs::recursive_directory_iterator entry(folder, changing), end; entry != end; entry.increment(changing)) {
    struct stat status{};
    total += kBlockBytes + (lstat(entry->path().c_str(), &status) == 0 ? status.st_size : 0);
  }
  return total;
}

// It leads a process group that none of its own children can leave.
class ConfinedProcess {
 public:
  ConfinedProcess(std::vector<std::string> words, const fs::path& folder) {
    // The gateway's own may hold secrets.
    std::vector<std::string> variables;
    for (const char* name : {"KILN_ISA", "LD_LIBRARY_PATH", "ASAN_OPTIONS"}) {
      if (const auto value = environment_variable(name)) variables.push_back(fmt::format("{}={}", name, *value));
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addchdir_np(&files, folder.c_str());
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const int failure = posix_spawn(&id_, "/proc/self/exe", &files, &attributes, terminated(words).data(),
                                    terminated(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0) throw Error("cannot start an import: {}", std::generic_category().message(failure));
    ended_.fd = static_cast<int>(syscall(SYS_pidfd_open, id_, 0));
  }
  ~ConfinedProcess() {
    kill(-id_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
    close(ended_.fd);
  }
  ConfinedProcess(const ConfinedProcess&) = delete;
  ConfinedProcess& operator=(const ConfinedProcess&) = delete;

  // Waits a moment for it to end. It is not reaped, so its id stays its own.
  std::optional<siginfo_t> await_end() {
    poll(&ended_, 1, kWatchMilliseconds);
    siginfo_t end{};
    waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT);
    return end.si_pid == 0 ? std::nullopt : std::optional(end);
  }

 private:
  static std::vector<char*> terminated(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (size_t index = 0; index < texts.size(); ++index) pointers[index] = texts[index].data();
    return pointers;
  }

  pid_t id_ = 0;
  pollfd ended_{.fd = -1, .events = POLLIN};
};

}  // namespace

void run_in_sandbox(const char* command, const fs::path& folder, const SandboxLimits& limits,
                    const std::stop_token& stop) {
  ConfinedProcess child({"kiln", command, std::to_string(limits.memory_bytes), std::to_string(limits.disk_bytes)},
                        folder);
  const Clock::time_point deadline = Clock::now() + limits.time;
  Clock::time_point next_count;
  while (true) {
    const std::optional<siginfo_t> end = child.await_end();
    const Clock::time_point now = Clock::now();
    if (end || now > next_count) {
      if (bytes_under(folder / "out") > limits.disk_bytes)
        throw InputError("importing it needs over {} of disk, the gateway's limit", describe_bytes(limits.disk_bytes));
      // Counting takes a tenth of the time at most.
      next_count = now + 10 * (Clock::now() - now);
    }
    if (end && end->si_code == CLD_EXITED && end->si_status == 0) return;
    if (end) {
      throw InputError("the import crashed: a file is damaged, or needs over {} of memory, the gateway's limit",
                       describe_bytes(limits.memory_bytes));
    }
    if (stop.stop_requested()) throw Interrupted();
    if (now > deadline) throw InputError("importing it takes over {} s, the gateway's limit", limits.time.count());
  }
}

void enter_sandbox(const char* memory_bytes, const char* disk_bytes) {
  limit_resources(std::stoull(memory_bytes), std::stoull(disk_bytes));
  limit_files();
  limit_system_calls();
}

}  // namespace kiln
