// What writing a file does to the user's folder, on an ordinary file system and on one that can do as little as NFS 3.
#include "core/atomic_file.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "core/error.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// For the rest of this thread, every file system refuses unnamed files and attributes.
void limit_file_systems() {
  constexpr uint32_t kUnnamed = O_TMPFILE & ~O_DIRECTORY;
  std::array<sock_filter, 7> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_setxattr, 3, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, kUnnamed, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{steps.size(), steps.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    throw Error("cannot limit the file systems");
}

// The parameter is whether the file system is the limited one.
class AtomicFiles : public testing::TestWithParam<bool> {
 protected:
  static void on_file_system(const std::function<void()>& action) {
    std::async(std::launch::async, [&] {
      if (GetParam()) limit_file_systems();
      action();
    }).get();
  }
  void write(std::string_view name, std::string_view content, std::optional<WorkDate> date = {}) const {
    on_file_system([&] {
      AtomicFile file(folder_ / name);
      file.append(content);
      file.commit({date});
    });
  }
  ptrdiff_t entries() const { return std::distance(fs::recursive_directory_iterator(folder_.path()), {}); }

  ScratchFolder folder_;
};

TEST_P(AtomicFiles, NothingStaysOfAWriterThatWasKilled) {
  const fs::path path = folder_.write("a.exr", "old");
  const pid_t child = fork();
  if (child == 0) {
    if (GetParam()) limit_file_systems();
    AtomicFile file(path);
    file.append("half");
    kill(getpid(), SIGKILL);
  }
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  EXPECT_EQ(entries(), GetParam() ? 2 : 1);
  remove_abandoned_files(path);
  EXPECT_EQ(entries(), 1);
  EXPECT_EQ(folder_.read("a.exr"), "old");
}

TEST_P(AtomicFiles, ClearingUpSparesLiveWritersHereAndElsewhere) {
  const auto hidden = [&](const char* name, std::chrono::days age) {
    const fs::path path = folder_.write(name, "");
    fs::last_write_time(path, fs::file_time_type::clock::now() - age);
    return path;
  };
  const fs::path recent = hidden(".kiln-faraway-1-0.partial", std::chrono::days(2));
  const fs::path ancient = hidden(".kiln-faraway-2-0.partial", std::chrono::days(8));
  const fs::path users = hidden(".kiln-notes", std::chrono::days(8));
  on_file_system([&] {
    AtomicFile file(folder_ / "a.png");
    file.append("new");
    remove_abandoned_files(folder_ / "b.png");
    file.commit();
  });
  EXPECT_EQ(folder_.read("a.png"), "new");
  EXPECT_TRUE(fs::exists(recent));
  EXPECT_TRUE(fs::exists(users));
  EXPECT_FALSE(fs::exists(ancient));
}

TEST_P(AtomicFiles, ALinkStaysALinkAndItsFileKeepsItsMode) {
  const fs::path real = folder_.write("store/real.png", "old");
  fs::create_symlink("real.png", folder_ / "store/near.png");
  fs::create_symlink("store/near.png", folder_ / "far.png");
  for (const int mode : {0600, 0666, 0750}) {
    fs::permissions(real, static_cast<fs::perms>(mode));
    write("far.png", std::to_string(mode));
    EXPECT_EQ(folder_.read("store/real.png"), std::to_string(mode));
    EXPECT_EQ(fs::status(real).permissions(), static_cast<fs::perms>(mode));
  }
  EXPECT_EQ(fs::read_symlink(folder_ / "far.png"), "store/near.png");
  EXPECT_EQ(fs::read_symlink(folder_ / "store/near.png"), "real.png");
  EXPECT_EQ(entries(), 4);
}

TEST_P(AtomicFiles, ALinkMayLeadToWhatIsYetToBeMadeButNotInACircle) {
  fs::create_symlink("takes/2.png", folder_ / "latest.png");
  fs::create_symlink("takes/3", folder_ / "next");
  fs::create_symlink("circle.png", folder_ / "circle.png");
  write("latest.png", "two");
  write("next/a.png", "three");
  EXPECT_EQ(folder_.read("takes/2.png"), "two");
  EXPECT_EQ(folder_.read("takes/3/a.png"), "three");
  EXPECT_THROW(write("circle.png", ""), Error);
}

TEST_P(AtomicFiles, AFileDatesFromItsJobUntilItIsEdited) {
  const WorkDate submitted = WorkDate::clock::now() - 1h;
  write("a.png", "rendered", submitted);
  fs::permissions(folder_ / "a.png", fs::perms::owner_all);
  EXPECT_EQ(work_date(folder_ / "a.png"), submitted);
  folder_.write("a.png", "painted over");
  EXPECT_GT(work_date(folder_ / "a.png"), submitted + 59min);
}

TEST_P(AtomicFiles, AWrongClockDoesNotDateAFileFarInTheFuture) {
  write("a.png", "rendered", WorkDate::clock::now() + 48h);
  fs::last_write_time(folder_.write("b.png", "copied"), fs::file_time_type::clock::now() + 1h);
  for (const char* name : {"a.png", "b.png"}) EXPECT_LT(work_date(folder_ / name), WorkDate::clock::now() + 1s);
}

TEST(WorkDates, FollowAFileServersClockWhenThisMachinesDiffers) {
  const ScratchFolder folder;
  const AtomicFile file(folder / "a.png");
  for (const auto skew : {-1h, 0h, 1h}) {
    const WorkDate there = WorkDate::clock::now() + skew;
    fs::last_write_time(file.temporary_path(), fs::file_time_type::clock::from_sys(there));
    EXPECT_LE(abs(time_at(file.descriptor()) - there), 2s);
  }
}

INSTANTIATE_TEST_SUITE_P(OrdinaryAndLimited, AtomicFiles, testing::Bool());

}  // namespace
}  // namespace kiln
