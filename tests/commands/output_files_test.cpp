// What the program does to the user's files when a run goes wrong, or when jobs overlap.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "core/work_date.h"
#include "tests/farm_support/cluster.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;

class OutputFiles : public testing::Test {
 protected:
  OutputFiles() {
    folder().write("job.json", R"({"objects": [{"shape": "sphere", "material": "n"}], "size": [32, 32], "samples": 1,
        "materials": {"n": {"type": "normal"}}, "environment": {"sky": {}}})");
  }

  const ScratchFolder& folder() const { return cluster_.folder(); }
  void start_farm() {
    cluster_.start_server();
    cluster_.add_worker();
  }
  std::string submit(const std::string& frames, const std::string& samples) const {
    return cluster_
        .ask({"render", "job.json", "--frames", frames, "--samples", samples, "-o", "out/##.exr", "--detach"})["id"]
        .dump();
  }

  Cluster cluster_{Cluster::kiln_program()};
};

TEST_F(OutputFiles, AFullDiskGivesAMessageAndLeavesNothing) {
  const Cluster::Words own_mounts{"unshare", "--map-root-user", "--mount"};
  if (Process({{own_mounts[0], own_mounts[1], own_mounts[2], "true"}}).wait().status != 0)
    GTEST_SKIP() << "this user cannot mount a small disk";
  fs::create_directory(folder() / "disk");
  // Each seed is traced afresh, so that the failure cancels threads while a scene is alive.
  for (int seed = 0; seed < 8; ++seed) {
    const std::string output = fmt::format("disk/new/a.{}", std::array{"exr", "png", "jpg", "mp4"}.at(seed % 4));
    Command command = cluster_.command(
        "home", {"render", "job.json", "--size", "400x600", "--seed", std::to_string(seed), "-o", output});
    command.words.insert(
        command.words.begin(),
        {"sh", "-c", R"(mount -t tmpfs -o size=4k tmpfs disk && "$@"; s=$?; ls -A disk; exit $s)", "sh"});
    command.words.insert(command.words.begin(), own_mounts.begin(), own_mounts.end());
    const Outcome outcome = Process(command).wait();
    EXPECT_EQ(outcome.status, 1) << output;
    EXPECT_THAT(outcome.errors, testing::AllOf(HasSubstr(output), HasSubstr("No space left on device")));
    EXPECT_EQ(outcome.output, "");
  }
}

TEST_F(OutputFiles, AKillLeavesOnlyWholeFrames) {
  Process& render = cluster_.start(
      cluster_.command("home", {"render", "job.json", "--frames", "1-2000", "-o", "out/####.png", "-o", "out/a.mp4"}));
  wait_until("a frame is written", [&] { return fs::exists(folder() / "out/0001.png"); });
  render.signal(SIGKILL);
  ASSERT_EQ(render.wait().status, 128 + SIGKILL);
  for (const auto& entry : fs::directory_iterator(folder() / "out")) {
    EXPECT_EQ(entry.path().extension(), ".png");
    EXPECT_THAT(folder().read(entry.path().string()), HasSubstr("IEND"));
  }
}

TEST_F(OutputFiles, FetchingAnOlderJobKeepsNewerWorkUnlessForced) {
  start_farm();
  const std::string first = submit("1-3", "1");
  ASSERT_EQ(cluster_.ask({"fetch", first})["files"].items().size(), 3);
  const std::string rough = folder().read("out/02.exr");
  ASSERT_EQ(
      cluster_.run("laptop", {"render", "job.json", "--frames", "2", "--samples", "4", "-o", "out/##.exr"}).status, 0);
  const std::string smooth = folder().read("out/02.exr");
  ASSERT_TRUE(smooth != rough);
  folder().write("out/03.exr", "painted over");

  const Outcome again = cluster_.run_client({"fetch", first, "--json"});
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.errors, testing::AllOf(HasSubstr("02.exr"), HasSubstr("03.exr"), HasSubstr("--force")));
  const auto named = [&](const char* file) { return Value((folder() / file).string()); };
  EXPECT_EQ(Value::parse(again.output)["files"], Value::list({named("out/01.exr")}));
  EXPECT_EQ(Value::parse(again.output)["kept"], Value::list({named("out/02.exr"), named("out/03.exr")}));
  EXPECT_TRUE(folder().read("out/02.exr") == smooth);
  EXPECT_EQ(folder().read("out/03.exr"), "painted over");

  EXPECT_EQ(cluster_.ask({"fetch", first, "--force"})["files"].items().size(), 3);
  EXPECT_TRUE(folder().read("out/02.exr") == rough);
}

TEST_F(OutputFiles, TheLaterOfTwoJobsWinsWhicheverIsFetchedFirst) {
  start_farm();
  const std::string older = submit("1", "1");
  const std::string newer = submit("1", "2");
  for (const std::string& job : {older, newer, older, newer}) cluster_.ask({"fetch", job});
  cluster_.ask({"fetch", older});
  ASSERT_EQ(cluster_.run("laptop", {"render", "job.json", "--frames", "1", "--samples", "2", "-o", "own.exr"}).status,
            0);
  EXPECT_TRUE(folder().read("out/01.exr") == folder().read("own.exr"));
}

TEST_F(OutputFiles, AJobReplacesWhatAFastClockDatedLaterAndIsItselfKept) {
  start_farm();
  ASSERT_EQ(cluster_.ask({"fetch", submit("1", "1")})["files"].items().size(), 1);
  const fs::path frame = folder() / "out/01.exr";
  const std::string rough = folder().read("out/01.exr");
  const WorkDate ahead = WorkDate::clock::now() + 1h;
  set_work_date(frame, ahead);

  const std::string job = submit("1", "2");
  EXPECT_EQ(cluster_.ask({"fetch", job})["files"].items().size(), 1);
  EXPECT_TRUE(folder().read("out/01.exr") != rough);
  // So the job with the fast clock cannot replace it.
  EXPECT_GT(work_date(frame), ahead);

  folder().write("out/01.exr", "painted over");
  cluster_.ask({"fetch", job});
  EXPECT_EQ(folder().read("out/01.exr"), "painted over");
  EXPECT_EQ(cluster_.run("laptop", {"render", "job.json", "--frames", "1", "-o", "out/##.exr"}).status, 0);
  EXPECT_TRUE(folder().read("out/01.exr") == rough);
}

TEST_F(OutputFiles, AnOldFrameThatWasTouchedOrCopiedIsNotTakenForTheResult) {
  start_farm();
  cluster_.ask({"fetch", submit("1-3", "1")});
  const std::string rough = folder().read("out/01.exr");
  const std::string job = submit("1-3", "2");
  ASSERT_EQ(cluster_.run_client({"watch", job}).status, 0);
  fs::last_write_time(folder() / "out/01.exr", fs::file_time_type::clock::now());
  fs::copy_file(folder() / "out/02.exr", folder() / "copy.exr");
  fs::rename(folder() / "copy.exr", folder() / "out/02.exr");

  for (int attempt = 0; attempt < 2; ++attempt) {
    const Outcome outcome = cluster_.run_client({"fetch", job});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, testing::AllOf(HasSubstr("01.exr"), HasSubstr("02.exr"), HasSubstr("--force")));
    EXPECT_THAT(outcome.output, HasSubstr("03.exr"));
    EXPECT_TRUE(folder().read("out/01.exr") == rough);
  }
  EXPECT_EQ(cluster_.ask({"fetch", job, "--force"})["files"].items().size(), 3);
  EXPECT_TRUE(folder().read("out/01.exr") != rough);
}

TEST_F(OutputFiles, AReceiptLastsNinetyDaysFromItsLastUse) {
  start_farm();
  const std::string unused = submit("1", "1");
  const std::string used = submit("2", "1");
  const auto pass_days = [&](int days) {
    for (const auto& entry : fs::recursive_directory_iterator(folder().path())) {
      if (entry.path().filename() == "receipts" || entry.path().parent_path().filename() == "receipts")
        fs::last_write_time(entry, entry.last_write_time() - std::chrono::days(days));
    }
    submit("3", "1");
  };
  const auto fetched = [&](const std::string& job) {
    return cluster_.ask({"fetch", job})["files"].items().at(0).text();
  };
  pass_days(89);
  EXPECT_EQ(fetched(used), folder() / "out/02.exr");
  pass_days(2);
  EXPECT_EQ(fetched(used), folder() / "out/02.exr");
  EXPECT_EQ(fetched(unused), "01.exr");
}

}  // namespace
}  // namespace kiln
