#include "worker/worker_identity.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/hash.h"
#include "core/text.h"
#include "wire/machine.h"

namespace kiln {
namespace {

// A file's name is the identity. It holds the id of the last process to have it, or this after a clean exit.
constexpr pid_t kNoProcess = 0;

pid_t last_process(const std::filesystem::path& path) {
  const std::string text = read_if_present(path).value_or("");
  pid_t process = kNoProcess;
  std::from_chars(text.data(), text.data() + text.size(), process);
  return process;
}

// In place, which keeps the lock and needs no room on the disk.
void set_process(const std::filesystem::path& path, pid_t process) {
  const File file(path, O_WRONLY | O_CREAT);
  file.write(fmt::format("{:<10}\n", process));
  file.sync();
}

// A worker that restarts itself keeps its process id. One that is started by another most likely replaces a crashed
// one.
int preference(pid_t process) {
  if (process == getpid()) return 0;
  return process == kNoProcess ? 2 : 1;
}

}  // namespace

WorkerIdentity::WorkerIdentity(const std::filesystem::path& folder, v1::Hello& hello) {
  // A home may be shared between machines, or copied to them.
  constexpr size_t kDigits = 16;
  const std::filesystem::path own = folder / Hash::of(host_name()).hex().substr(0, kDigits);
  create_private_folder(own, Durability::kSurvivesPowerLoss);
  std::vector<std::pair<int, std::filesystem::path>> known;
  for (const auto& entry : std::filesystem::directory_iterator(own)) {
    known.emplace_back(preference(last_process(entry.path())), entry.path());
  }
  std::ranges::sort(known);
  bool taken = std::ranges::any_of(known, [&](const auto& entry) { return take(entry.second); });
  // Another worker that is starting may take a new file first.
  while (!taken) taken = take(own / random_hex(kDigits));
  hello.set_identity(printable_line(path_.filename().string()));
  hello.set_after_clean_exit(last_process(path_) == kNoProcess);
  set_process(path_, getpid());
  File(own, O_RDONLY).sync();
}

void WorkerIdentity::note_clean_exit() const {
  // The home may have been deleted meanwhile.
  if (std::filesystem::exists(path_)) set_process(path_, kNoProcess);
}

bool WorkerIdentity::take(const std::filesystem::path& path) {
  path_ = path;
  return lock_.emplace(path, O_RDWR | O_CREAT).try_lock();
}

}  // namespace kiln
