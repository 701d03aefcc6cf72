// What an importer that had been taken over could try. Uploads themselves are tested in tests/dashboard.
#include "gateway/sandbox.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/error.h"
#include "gateway/upload.h"
#include "storage/files.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

class Sandbox : public testing::Test {
 protected:
  Sandbox() {
    for (const char* part : {"in", "out"}) fs::create_directories(folder_ / "work" / part);
    for (const char* file : {"private", "work/in/given"})
      write_private_file(folder_ / file, "text", Durability::kCache);
  }

  // Whether a system call works in a confined process.
  bool allows(const std::function<int64_t()>& call) const {
    const pid_t child = fork();
    if (child == 0) {
      fs::current_path(folder_ / "work");
      enter_sandbox("1000000000000000", "1000");
      _exit(call() < 0 ? 2 : 0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) != 1) << status;
    return status == 0;
  }

  ScratchFolder folder_;
};

TEST_F(Sandbox, ReadsItsInputAndWritesItsOutputOnAnyThread) {
  EXPECT_TRUE(allows([] { return open("in/given", O_RDONLY); }));
  EXPECT_TRUE(allows([] {
    int result = -1;
    std::thread([&] { result = open("out/made", O_WRONLY | O_CREAT | O_TRUNC, 0600); }).join();
    return result;
  }));
}

TEST_F(Sandbox, NeitherReadsNorChangesAnyOtherFile) {
  EXPECT_FALSE(allows([] { return open("../private", O_RDONLY); }));
  EXPECT_FALSE(allows([] { return open("..", O_RDONLY | O_DIRECTORY); }));
  EXPECT_FALSE(allows([] { return open("../new", O_WRONLY | O_CREAT, 0600); }));
  for (const char* file : {"../private", "in/given"}) {
    EXPECT_FALSE(allows([=] { return open(file, O_WRONLY); })) << file;
    EXPECT_FALSE(allows([=] { return open(file, O_RDONLY | O_TRUNC); })) << file;
    EXPECT_FALSE(allows([=] { return truncate(file, 0); })) << file;
    EXPECT_FALSE(allows([=] { return chmod(file, 0); })) << file;
    EXPECT_FALSE(allows([=] { return unlink(file); })) << file;
    EXPECT_FALSE(allows([=] { return rename(file, "out/moved"); })) << file;
    EXPECT_FALSE(allows([=] { return link(file, "out/link"); })) << file;
  }
  EXPECT_EQ(read_if_present(folder_ / "work/in/given"), "text");
}

TEST_F(Sandbox, LeavesNothingThatCouldMisleadOrStallItsParent) {
  EXPECT_FALSE(allows([] { return symlink("../../private", "out/result.json"); }));
  EXPECT_FALSE(allows([] { return mkfifo("out/result.json", 0600); }));
}

TEST_F(Sandbox, HasNoNetworkNoOtherProgramAndNoWayPastItsLimits) {
  for (const int family : {AF_INET, AF_INET6, AF_UNIX})
    EXPECT_FALSE(allows([=] { return socket(family, SOCK_DGRAM, 0); }));
  EXPECT_FALSE(allows([] { return execl("/bin/true", "true", nullptr); }));
  EXPECT_FALSE(allows([parent = getpid()] { return kill(parent, 0); }));
  EXPECT_FALSE(allows(setsid));
  EXPECT_FALSE(allows([] { return setpgid(0, 0); }));
  EXPECT_FALSE(allows([] {
    const rlimit none{RLIM_INFINITY, RLIM_INFINITY};
    return setrlimit(RLIMIT_DATA, &none);
  }));
}

RC_GTEST_PROP(UploadPath, IsRefusedOrStaysInItsFolder, ()) {
  const auto piece = rc::gen::element<std::string>("..", ".", "/", "\\", "a", "é", " ", std::string(1, '\0'));
  std::string given;
  for (const std::string& part : *rc::gen::resize(8, rc::gen::container<std::vector<std::string>>(piece)))
    given += part;
  try {
    const std::string path = checked_upload_path(given);
    RC_ASSERT((fs::path("/folder") / path).lexically_normal().string() == "/folder/" + path);
    RC_ASSERT(path.find_first_of(std::string("\\\0", 2)) == std::string::npos);
  } catch (const InputError&) {
    RC_SUCCEED("refused");
  }
}

}  // namespace
}  // namespace kiln
