// What a bake does to the files that are already in its folder.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/error.h"
#include "picture/terrain/staged_folder.h"
#include "tests/support/process.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class TerrainFolder : public testing::Test {
 protected:
  static std::string job(std::string_view outputs, int seed = 0, int size = 33) {
    return fmt::format(
        R"({{"size": {}, "seed": {}, "nodes": {{"a": {{"type": "fbm", "amplitude": 90}}}}, "outputs": [{}]}})", size,
        seed, outputs);
  }
  std::string names() const { return bakery_.run("cd out && find . -mindepth 1 | cut -c3- | LC_ALL=C sort | xargs"); }
  std::string contents() const { return names() + bakery_.run("find out -type f | sort | xargs sha256sum"); }

  // Replaces files in another process, and kills it once `is_due`.
  void kill_a_replacement(const std::vector<std::string>& files, bool commits,
                          const std::function<bool()>& is_due) const {
    for (const std::string& file : files) folder_.write("out/" + file, "old");
    const pid_t child = fork();
    if (child == 0) {
      StagedFolder staged(folder_ / "out");
      for (const std::string& file : files) folder_.write((staged.path() / file).string(), "new");
      if (commits) staged.commit(files, {}, {});
      folder_.write("done", "");
      while (true) pause();
    }
    while (!is_due() && !fs::exists(folder_ / "done")) std::this_thread::yield();
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    wait_until("the hidden folder is gone", [&] { return !fs::exists(folder_ / "out/.kiln-bake"); });
  }

  static constexpr std::string_view kTwoFiles = R"({"node": "a", "file": "a.r16"}, {"node": "a", "file": "sub/b.tif"})";
  static constexpr std::string_view kOtherFile = R"({"node": "a", "file": "c.r16"})";

  Bakery bakery_;
  const ScratchFolder& folder_ = bakery_.folder;
};

TEST_F(TerrainFolder, ASecondBakeRemovesTheFirstOnesFilesAndNoOthers) {
  bakery_.bake(job(R"({"node": "a", "file": "h.png", "tile": 11}, {"node": "a", "preset": "unity"})"));
  folder_.write("out/notes.txt", "mine");
  folder_.write("out/h_x2_y2.png", "painted over");
  bakery_.bake(job(R"({"node": "a", "file": "h.png", "tile": [17, 33]})"));
  EXPECT_EQ(names(), "h_x0_y0.png h_x1_y0.png h_x2_y2.png manifest.json notes.txt preview.png\n");
}

TEST_F(TerrainFolder, ABakeThatCannotBeWrittenLeavesTheOldOneWhole) {
  bakery_.bake(job(kTwoFiles));
  const std::string before = contents();
  // The raw file fits, and the GeoTIFF does not.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{200'000, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { bakery_.bake(job(kTwoFiles, 1, 65)); },
              testing::ThrowsMessage<Error>(HasSubstr("out/sub/b.tif: cannot write")));
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents(), before);
}

TEST_F(TerrainFolder, AKillLeavesAllTheOldFilesOrAllTheNewAndNothingHidden) {
  std::vector<std::string> files(1000);
  for (size_t index = 0; index < files.size(); ++index) files[index] = std::to_string(index);
  kill_a_replacement(files, false, [] { return false; });
  EXPECT_EQ(bakery_.run("cat out/* | fold -3 | uniq -c | xargs"), "1000 old\n");
  fs::remove(folder_ / "done");
  kill_a_replacement(files, true, [&] { return !fs::exists(folder_ / "out/999"); });
  EXPECT_EQ(bakery_.run("cat out/* | fold -3 | uniq -c | xargs"), "1000 new\n");
}

TEST_F(TerrainFolder, RenamesThatALossOfPowerCutShortAreFinishedByTheNextRun) {
  folder_.write("out/.kiln-bake/journal", "-b\n-a\n-stale\n+a\n+b\n");
  for (const char* file : {".kiln-bake/old-0", ".kiln-bake/old-1", ".kiln-bake/old-2"})
    folder_.write(fmt::format("out/{}", file), "old");
  for (const char* file : {"out/a", "out/.kiln-bake/new/b"}) folder_.write(file, "new");
  StagedFolder::recover(folder_ / "out");
  EXPECT_EQ(names() + folder_.read("out/a") + folder_.read("out/b"), "a b\nnewnew");
}

TEST_F(TerrainFolder, AFileThatKilnDidNotWriteIsNeverReplaced) {
  for (const char* file : {"out/manifest.json", "out/preview.png", "out/a.r16"}) {
    folder_.write(file, R"({"version": 1, "outputs": [{"files": ["notes.txt"]}]})");
    const std::string before = contents();
    EXPECT_THAT(bakery_.refusal(job(kTwoFiles)), AllOf(HasSubstr(file), HasSubstr("no earlier bake")));
    EXPECT_EQ(contents(), before);
    fs::remove(folder_ / file);
  }
  bakery_.bake(job(kTwoFiles));
  folder_.write("out/a.r16", "sculpted");
  EXPECT_THAT(bakery_.refusal(job(kTwoFiles)), HasSubstr("has been changed"));
  EXPECT_EQ(folder_.read("out/a.r16"), "sculpted");
}

TEST_F(TerrainFolder, AnotherJobsFilesStayAndSoDoTheirNumbers) {
  const Value first = bakery_.bake(job(kTwoFiles));
  const Value second = bakery_.bake(job(kOtherFile), 0, {.job_file = "other.json"});
  EXPECT_EQ(names(), "a.r16 c.r16 manifest.json preview.png sub sub/b.tif\n");
  EXPECT_EQ(second["other_bakes"].items().at(0)["outputs"], first["outputs"]);
  bakery_.bake(job(R"({"node": "a", "file": "a.r16"})", 1));
  EXPECT_EQ(names(), "a.r16 c.r16 manifest.json preview.png\n");
}

TEST_F(TerrainFolder, AnotherJobReplacesOnlyTheSetsOfTilesThatItWritesInto) {
  bakery_.bake(job(R"({"node": "a", "file": "h.png", "tile": [11, 33]}, {"node": "a", "file": "a.r16"})"));
  bakery_.bake(job(R"({"node": "a", "file": "h.png", "tile": [17, 33]})"), 0, {.job_file = "other.json"});
  EXPECT_EQ(names(), "a.r16 h_x0_y0.png h_x1_y0.png manifest.json preview.png\n");
}

TEST_F(TerrainFolder, OneJobMakesASeriesUnderDifferentNames) {
  for (const int column : {0, 1, 2, 1})
    bakery_.bake(job(fmt::format(R"({{"node": "a", "file": "h_x{}_y0.png"}})", column), column));
  EXPECT_EQ(names(), "h_x0_y0.png h_x1_y0.png h_x2_y0.png manifest.json preview.png\n");
}

TEST_F(TerrainFolder, AFolderThatVersion02WroteIsBakedIntoWithNoLoss) {
  for (const char* file : {"h_x0_y0.png", "h_x1_y0.png", "a.r16", "c.r16", "c.r16.bak", "d.r16", "preview.png"})
    folder_.write(fmt::format("out/{}", file), file);
  folder_.write("outside", "mine");
  folder_.write("out/manifest.json",
                R"({"version": 1, "size": 2, "extent": 1, "spacing": 1, "origin": 0, "seed": 0, "outputs": [
                    {"files": ["h_x0_y0.png", "h_x1_y0.png", "../outside"], "tiles": [2, 1]},
                    {"files": ["a.r16"]}, {"files": ["d.r16"]}]})");
  // This one was edited after that bake, and c.r16 is from one before it.
  fs::last_write_time(folder_ / "out/d.r16", fs::file_time_type::clock::now() + std::chrono::minutes(1));
  bakery_.bake(
      job(R"({"node": "a", "file": "h.png"}, {"node": "a", "file": "c.r16"}, {"node": "a", "file": "d.r16"})"));
  EXPECT_EQ(names(), "a.r16 c.r16 c.r16.bak c.r16.bak2 d.r16 d.r16.bak h.png manifest.json preview.png\n");
  EXPECT_EQ(bakery_.run("cat outside out/*.bak*"), "minec.r16.bakc.r16d.r16");
  bakery_.bake(job(kTwoFiles));
  EXPECT_THAT(names(), Not(HasSubstr("a.r16.bak")));
}

TEST_F(TerrainFolder, AnEarlierOutputThatTheJobReadsIsKept) {
  bakery_.bake(job(kTwoFiles));
  bakery_.bake(R"({"nodes": {"a": {"type": "import", "file": "out/sub/b.tif"}},
                   "outputs": [{"node": "a", "file": "a.r16"}]})");
  EXPECT_TRUE(fs::exists(folder_ / "out/sub/b.tif"));
  bakery_.bake(job(kTwoFiles));
  EXPECT_EQ(names(), "a.r16 manifest.json preview.png sub sub/b.tif\n");
}

TEST_F(TerrainFolder, LinksAndModesAreKeptEvenOnAnotherDisk) {
  const fs::path elsewhere = "/dev/shm" / folder_.path().filename();
  bakery_.run("mkdir -m 750 real && ln -s real out");
  bakery_.bake(job(kTwoFiles));
  bakery_.run(fmt::format("chmod 600 out/a.r16 out/preview.png && mv out/a.r16 {0} && ln -s {0} out/a.r16",
                          elsewhere.string()));
  bakery_.bake(job(kTwoFiles, 1, 65));
  EXPECT_TRUE(fs::is_symlink(folder_ / "out") && fs::is_symlink(folder_ / "out/a.r16"));
  EXPECT_EQ(fs::file_size(elsewhere), 65 * 65 * 2);
  EXPECT_EQ(bakery_.run("stat -Lc %a out out/a.r16 out/preview.png | xargs"), "750 600 600\n");
  fs::remove(elsewhere);
}

TEST_F(TerrainFolder, AnOlderJobReplacesNothingOfANewerBakeUnlessForced) {
  const WorkDate now = WorkDate::clock::now();
  const auto minutes_ago = [&](int minutes) { return now - std::chrono::minutes(minutes); };
  bakery_.bake(job(kTwoFiles, 2), 0, {.submitted = minutes_ago(2)});
  const std::string newer = contents();
  const std::string older = job(R"({"node": "a", "file": "a.r16"}, {"node": "a", "file": "d.r16"})", 3);
  bakery_.bake(older, 0, {.submitted = minutes_ago(3)});
  EXPECT_EQ(contents(), newer);
  EXPECT_THAT(bakery_.kept, testing::Contains(folder_ / "out/a.r16"));
  EXPECT_EQ(bakery_.bake(job(kTwoFiles, 1), 0, {.submitted = minutes_ago(1)})["seed"], 1);
  bakery_.bake(older, 0, {.submitted = minutes_ago(3), .force = true});
  EXPECT_EQ(names(), "a.r16 d.r16 manifest.json preview.png\n");
}

TEST_F(TerrainFolder, JobsWithFilesOfTheirOwnArriveInAnyOrder) {
  const WorkDate now = WorkDate::clock::now();
  bakery_.bake(job(kTwoFiles), 0, {.submitted = now});
  bakery_.bake(job(kOtherFile), 0, {.job_file = "other.json", .submitted = now - std::chrono::minutes(1)});
  EXPECT_EQ(names(), "a.r16 c.r16 manifest.json preview.png sub sub/b.tif\n");
}

}  // namespace
}  // namespace kiln
