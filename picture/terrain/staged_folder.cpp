#include "picture/terrain/staged_folder.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <set>
#include <vector>

#include "core/atomic_file.h"
#include "core/error.h"
#include "scene/terrain/products.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// In the hidden folder. The plan becomes the journal with the first rename.
constexpr const char* kNewFiles = "new";
constexpr const char* kPlan = "plan";
constexpr const char* kJournal = "journal";
// Each line of those is one of these and a file's name.
constexpr char kLeaves = '-';
constexpr char kArrives = '+';

[[noreturn]] void cannot_write(const fs::path& path, int code) {
  throw Error("{}: cannot write: {}", path.string(), std::generic_category().message(code));
}

// Some file servers have no locks, and then only runs that overlap are at risk.
int lock_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  while (flock(descriptor, LOCK_EX) != 0 && errno == EINTR) continue;
  return descriptor;
}

std::array<uint64_t, 3> mount_of(fs::path path) {
  struct statx status{};
  while (statx(AT_FDCWD, path.c_str(), 0, STATX_MNT_ID, &status) != 0 && path.has_relative_path())
    path = path.parent_path();
  return {status.stx_mnt_id, status.stx_dev_major, status.stx_dev_minor};
}

bool is_present(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

struct Move {
  fs::path from;
  fs::path to;
};

// The renames that the lines of a journal stand for.
class Moves {
 public:
  explicit Moves(fs::path staging) : staging_(std::move(staging)), journal_(staging_ / kJournal) {}

  const Move& add(char direction, const std::string& name) {
    const fs::path target = resolve_output(staging_.parent_path() / name);
    const size_t number = moves_.size();
    fs::path hidden = direction == kArrives ? staging_ / kNewFiles / name : staging_ / fmt::format("old-{}", number);
    // A link can lead to another disk, which no rename reaches.
    if (mount_of(target.parent_path()) != mount_of(staging_)) {
      hidden = target.parent_path() / fmt::format("{}-{}", kStagingFolder, number);
      elsewhere_.push_back(hidden);
    }
    folders_.insert(target.parent_path());
    text_ += direction + name + '\n';
    return moves_.emplace_back(direction == kArrives ? Move{hidden, target} : Move{target, hidden});
  }

  const std::string& text() const { return text_; }

  // Returns 0, or else the errno after undoing everything. A forked child runs it, so it takes no memory and no lock.
  int run(const fs::path& plan) const {
    if (rename(plan.c_str(), journal_.c_str()) != 0) return errno;
    sync_folder(staging_);
    size_t done = 0;
    while (done < moves_.size() && rename(moves_[done].from.c_str(), moves_[done].to.c_str()) == 0) ++done;
    const int failure = done < moves_.size() ? errno : 0;
    while (failure != 0 && done-- > 0) {
      // The journal stays, and so do the old files.
      if (rename(moves_[done].to.c_str(), moves_[done].from.c_str()) != 0) return failure;
    }
    close_journal();
    return failure;
  }

  void finish_interrupted() const {
    for (const Move& move : moves_) {
      if (!is_present(move.from) || is_present(move.to)) continue;
      if (rename(move.from.c_str(), move.to.c_str()) != 0) cannot_write(move.to, errno);
    }
    close_journal();
  }

  void remove_copies_elsewhere() const {
    for (const fs::path& file : elsewhere_) unlink(file.c_str());
  }

 private:
  void close_journal() const {
    for (const fs::path& folder : folders_) sync_folder(folder);
    unlink(journal_.c_str());
    remove_copies_elsewhere();
  }

  fs::path staging_;
  fs::path journal_;
  std::vector<Move> moves_;
  std::vector<fs::path> elsewhere_;
  std::set<fs::path> folders_;
  std::string text_;
};

void recover_locked(const fs::path& staging) {
  if (std::ifstream journal(staging / kJournal); journal && !fs::is_symlink(staging)) {
    Moves moves(staging);
    for (std::string line; std::getline(journal, line) && !line.empty() && stays_in_folder(line.substr(1));)
      moves.add(line[0], line.substr(1));
    moves.finish_interrupted();
  }
  std::error_code ignored;
  fs::remove_all(staging, ignored);
}

void copy_whole(const fs::path& from, const fs::path& to) {
  AtomicFile copy(to);
  std::ifstream stream(from, std::ios::binary);
  std::string piece(size_t{1} << 20, '\0');
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0)
    copy.append(std::string_view(piece).substr(0, stream.gcount()));
  if (!stream.eof()) cannot_write(to, EIO);
  copy.commit();
}

// Makes a new file ready to be renamed.
void prepare(const fs::path& staged, const Move& move, std::optional<WorkDate> date) {
  std::error_code failure;
  if (fs::create_directories(move.to.parent_path(), failure); failure) cannot_write(move.to, failure.value());
  if (move.from != staged) copy_whole(staged, move.from);
  if (date) set_work_date(move.from, *date);
  const int descriptor = open(move.from.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) cannot_write(move.to, errno);
  copy_permissions(move.to, descriptor);
  close(descriptor);
}

// Returns the child's wait status.
int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

// In a session of its own, the child gets no signal that is meant for this process or its group.
int run_in_child(const Moves& moves, const fs::path& plan) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = _Fork();
  if (child == 0) {
    setsid();
    _exit(moves.run(plan));
  }
  const int failure = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) return failure;
  const int status = wait_for(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

}  // namespace

StagedFolder::StagedFolder(fs::path folder)
    : folder_(std::move(folder)), staging_(resolve_output(folder_) / kStagingFolder) {
  std::error_code failure;
  made_folder_ = fs::create_directories(staging_.parent_path(), failure);
  if (failure) throw Error("{}: cannot make the folder: {}", folder_.string(), failure.message());
  lock_ = lock_folder(folder_);
  try {
    recover_locked(staging_);
    // What replaces a private file is private from the start.
    if (mkdir(staging_.c_str(), S_IRWXU) != 0) cannot_write(folder_, errno);
  } catch (const Error&) {
    close(lock_);
    throw;
  }
  start_cleaner();
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  if (!is_present(staging_ / kJournal)) fs::remove_all(staging_, ignored);
  if (made_folder_) rmdir(staging_.parent_path().c_str());
  if (cleaner_ > 0) {
    kill(cleaner_, SIGKILL);
    wait_for(cleaner_);
  }
  close(cleaner_pipe_);
  close(lock_);
}

void StagedFolder::recover(const fs::path& folder) {
  if (is_present(folder / kStagingFolder / kJournal)) const StagedFolder recovered(folder);
}

fs::path StagedFolder::path() const { return staging_ / kNewFiles; }

// It holds the lock too, so it cannot remove a later run's files. Without a shell, that run clears up instead.
void StagedFolder::start_cleaner() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  cleaner_pipe_ = ends[1];
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, lock_, lock_);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<const char*, 7> words{
      "sh",     "-c",   R"(read -r _; [ -e "$1/$2" ] || command -p rm -rf -- "$1")", "sh", staging_.c_str(),
      kJournal, nullptr};
  if (posix_spawn(&cleaner_, "/bin/sh", &files, &attributes, const_cast<char* const*>(words.data()), environ) != 0)
    cleaner_ = 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[0]);
}

void StagedFolder::commit(std::span<const std::string> written, std::span<const std::string> removed,
                          std::optional<WorkDate> date) {
  Moves moves(staging_);
  for (size_t index = written.size(); index-- > 0;) {
    if (is_present(resolve_output(folder_ / written[index]))) moves.add(kLeaves, written[index]);
  }
  for (const std::string& name : removed) moves.add(kLeaves, name);
  try {
    for (const std::string& name : written) prepare(path() / name, moves.add(kArrives, name), date);
    AtomicFile plan(staging_ / kPlan);
    plan.append(moves.text());
    plan.commit();
  } catch (const Error&) {
    moves.remove_copies_elsewhere();
    throw;
  }
  if (const int failure = run_in_child(moves, staging_ / kPlan); failure != 0) cannot_write(folder_, failure);
  for (const std::string& name : removed) {
    fs::path parent = fs::path(name).parent_path();
    while (!parent.empty() && rmdir((folder_ / parent).c_str()) == 0) parent = parent.parent_path();
  }
}

}  // namespace kiln
