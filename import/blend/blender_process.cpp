#include "import/blend/blender_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include "core/farm_errors.h"
#include "core/read_file.h"
#include "core/text.h"
#include "scene/stored.h"

namespace kiln {
namespace {

constexpr int kSocketInBlender = 3;
constexpr size_t kLastWordsBytes = 600;
constexpr std::string_view kAdvice =
    "install Blender 4.2 or later, and put it on the PATH or set KILN_BLENDER to the program";

std::string message_of(int error) { return std::generic_category().message(error); }

std::filesystem::path main_script() {
  const std::filesystem::path script = "blender/kiln/main.py";
  const std::filesystem::path installed =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / KILN_DATA_FROM_PROGRAM / script;
  return exists(installed) ? installed : KILN_SOURCE_FOLDER / script;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// Blender keeps a folder of its own under TMPDIR, which it has no chance to remove.
std::vector<std::string> environment_with(const std::filesystem::path& folder) {
  std::vector<std::string> variables{"TMPDIR=" + folder.string(), "KILN_SCRATCH=" + folder.string()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("TMPDIR=") && !variable.starts_with("KILN_SCRATCH=")) variables.emplace_back(variable);
  }
  return variables;
}

}  // namespace

bool is_blend_file(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension.substr(0, extension.find_last_not_of("0123456789") + 1) == ".blend";
}

BlenderProcess::BlenderProcess(const Value& request, std::stop_token stop) : stop_(std::move(stop)) {
  const char* named = secure_getenv("KILN_BLENDER");
  program_ = named != nullptr && *named != '\0' ? named : "blender";
  std::string pattern = absolute(std::filesystem::temp_directory_path()) / "kiln-blender-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot create {}: {}", pattern, message_of(errno));
  folder_ = pattern;
  try {
    start();
    check_version();
    send(request);
  } catch (...) {
    release();
    throw;
  }
}

BlenderProcess::~BlenderProcess() { release(); }

void BlenderProcess::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot start Blender: {}", message_of(errno));
  socket_ = ends[0];
  // The last option saves evaluating the scene for a viewport. A Blender that lacks it never gets that far.
  std::vector<std::string> words{program_,   "--background", "--factory-startup",
                                 "-noaudio", "--threads",    std::to_string(tbb::this_task_arena::max_concurrency()),
                                 "--python", main_script(),  "--disable-depsgraph-on-file-load"};
  std::vector<std::string> variables = environment_with(folder_);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], kSocketInBlender);
  posix_spawn_file_actions_addclosefrom_np(&files, kSocketInBlender + 1);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, (folder_ / "log").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // In a group of its own, Ctrl-C does not look like a crash, and a wrapper script ends with what it has started.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int failure = posix_spawnp(&process_, program_.c_str(), &files, &attributes, pointers_to(words).data(),
                                   pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (failure == 0) return;
  process_ = 0;
  throw InputError("it needs Blender, but {} cannot be started ({}); {}", in_quotes(program_), message_of(failure),
                   kAdvice);
}

void BlenderProcess::check_version() {
  std::vector<int> version;
  try {
    FieldReader(receive()).required("version", version);
  } catch (const BlenderCrash&) {
    throw InputError("it needs Blender, but {} did not run Kiln's script; {}. It {}", in_quotes(program_), kAdvice,
                     cause_of_death());
  }
  if (version < std::vector{4, 2})
    throw InputError("{} is Blender {}, which is too old; {}", in_quotes(program_), fmt::join(version, "."), kAdvice);
}

// If Blender has gone, receive() says why.
void BlenderProcess::send(const Value& message) const {
  const std::string line = message.dump() + '\n';
  std::ignore = TEMP_FAILURE_RETRY(::send(socket_, line.data(), line.size(), MSG_NOSIGNAL));
}

Value BlenderProcess::receive() {
  const std::stop_callback wake(stop_, [&] { shutdown(socket_, SHUT_RD); });
  std::array<char, 1 << 16> buffer{};
  while (received_.find('\n') == std::string::npos) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket_, buffer.data(), buffer.size()));
    if (stop_.stop_requested()) throw Interrupted();
    if (count <= 0) {
      throw BlenderCrash(
          "Blender crashed. Try to open and render the file in Blender itself. If that works, set KILN_BLENDER to that "
          "Blender; if not, the file may be damaged, so try its .blend1 backup. Blender {}",
          cause_of_death());
    }
    received_.append(buffer.data(), count);
  }
  const size_t length = received_.find('\n');
  const Value message = Value::parse(std::string_view(received_).substr(0, length));
  received_.erase(0, length + 1);
  if (message.has("refused")) throw InputError("{}", message["refused"].text());
  if (message.has("failed")) throw Error("Kiln's script failed in Blender:\n{}", message["failed"].text());
  return message;
}

std::string BlenderProcess::cause_of_death() {
  end();
  std::string cause = WIFSIGNALED(status_) ? fmt::format("ended on SIG{}", sigabbrev_np(WTERMSIG(status_)))
                                           : fmt::format("ended with status {}", WEXITSTATUS(status_));
  if (WIFSIGNALED(status_) && WTERMSIG(status_) == SIGKILL) cause += ", as it does when memory runs out";
  std::string log = read_file(folder_ / "log");
  log.erase(log.find_last_not_of('\n') + 1);
  if (log.size() > kLastWordsBytes) log.erase(0, log.find('\n', log.size() - kLastWordsBytes) + 1);
  return log.empty() ? cause : fmt::format("{}, after printing:\n{}", cause, log);
}

// A process that is already ending keeps its own status.
void BlenderProcess::end() {
  if (process_ == 0) return;
  kill(-process_, SIGKILL);
  std::ignore = TEMP_FAILURE_RETRY(waitpid(process_, &status_, 0));
  process_ = 0;
}

void BlenderProcess::release() {
  end();
  if (socket_ >= 0) close(socket_);
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace kiln
