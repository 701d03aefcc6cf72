// Jobs that are larger than the store or the cache.
#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>

#include "tests/cluster/real_farm.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

class LargeJobs : public RealFarm {
 protected:
  // A frame's tiles take 0.5 MB.
  static constexpr int kFrames = 24;
  static constexpr uintmax_t kCap = 4'000'000;

  LargeJobs() {
    cluster_.folder().write("spin.json", R"({"objects": [{"shape": "box"}], "environment": {"color": 1},
        "size": [200, 160], "samples": 1, "tonemap": {"exposure": "auto"}})");
  }

  static Words spin(const std::string& folder, const Words& options = {}) {
    Words words{"render", "spin.json", "--turntable", std::to_string(kFrames), "-o", folder + "/##.png"};
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }
  void start_server() { cluster_.start_server({"KILN_STORE_GB=0.004"}); }
  void start_farm() {
    start_server();
    cluster_.add_worker();
  }
  Value listed(int id) const { return cluster_.ask({"jobs"}).items().at(id - 1); }
  void await_full_store(int id) const {
    wait_until("the job waits",
               [&] { return listed(id)["note"].dump().find("waiting for `kiln fetch") != std::string::npos; });
  }

  fs::path frame(const std::string& folder, int number) const {
    return cluster_.folder() / fmt::format("{}/{:02}.png", folder, number);
  }
  // It changes whenever the file is written again.
  ino_t inode_of_first_frame() const {
    struct stat status{};
    EXPECT_EQ(stat(frame("out", 1).c_str(), &status), 0);
    return status.st_ino;
  }
  std::vector<Hash> frames(const std::string& folder) const {
    std::vector<Hash> hashes;
    for (int number = 1; number <= kFrames; ++number)
      hashes.push_back(Hash::of(cluster_.folder().read(frame(folder, number).string())));
    return hashes;
  }
  std::vector<Hash> expected_frames() const {
    EXPECT_EQ(cluster_.run("roomy", spin("expected")).status, 0);
    return frames("expected");
  }

  // Waits for the process to succeed, and returns the most that a folder of blobs held meanwhile.
  uintmax_t peak_bytes(Process& process, const char* blobs) const {
    uintmax_t peak = 0;
    wait_until("the command ends", [&] {
      // Sizes are read after the names, so a blob that replaced an evicted one is not counted with it.
      uintmax_t bytes = 0;
      for (const fs::path& file : blob_files(cluster_.folder() / blobs)) {
        std::error_code evicted;
        if (const uintmax_t size = fs::file_size(file, evicted); !evicted) bytes += size;
      }
      peak = std::max(peak, bytes);
      return !process.running();
    });
    EXPECT_EQ(process.wait().status, 0) << process.errors();
    return peak;
  }
};

TEST_F(LargeJobs, AMeteredAnimationWithAVideoFinishesWithinTheStoreAndCanBeFetchedAgain) {
  start_farm();
  Process& client = cluster_.start(cluster_.client(spin("first", {"-o", "spin.mp4", "--tile", "64"})));
  EXPECT_LE(peak_bytes(client, "server/server/blobs"), kCap);
  EXPECT_EQ(frames("first"), expected_frames());
  EXPECT_GT(fs::file_size(cluster_.folder() / "spin.mp4"), 0);

  // A video takes the stored frames last.
  start_server();
  Process& other = cluster_.start(cluster_.command(
      "elsewhere", {"fetch", "1", "-o", "second/##.png", "-o", "second.mp4", "--farm", cluster_.join_file("client")}));
  EXPECT_LE(peak_bytes(other, "server/server/blobs"), kCap);
  EXPECT_EQ(frames("second"), frames("first"));
  wait_for_log(cluster_.server(), "job started again");
}

TEST_F(LargeJobs, ADetachedOneWaitsForAFetchAndStopsNoOther) {
  start_farm();
  cluster_.ask(spin("late", {"--detach"}));
  await_full_store(1);
  cluster_.ask({"render", "spin.json", "--size", "64x64", "-o", "tiny.png", "--detach"});
  EXPECT_EQ(cluster_.ask({"watch", "2"})["state"], "done");
  EXPECT_EQ(cluster_.ask(spin("attached", {"--seed", "1"}))["state"], "done");
  EXPECT_EQ(listed(1)["state"], "waiting");
  EXPECT_FALSE(listed(1).has("seconds_left"));
  cluster_.ask({"fetch", "1"});
  EXPECT_EQ(frames("late"), expected_frames());
}

TEST_F(LargeJobs, AClientThatComesBackAfterARestartHasNoWrittenFrameRenderedAgain) {
  start_farm();
  cluster_.ask(spin("out", {"--detach"}));
  Process& client = cluster_.start(cluster_.client({"fetch", "1"}));
  wait_until("a few frames are written", [&] { return fs::exists(frame("out", 8)); });
  client.signal(SIGKILL);
  await_full_store(1);
  const ino_t written = inode_of_first_frame();
  const Value ran = listed(1)["ran"];

  start_server();
  EXPECT_EQ(listed(1)["ran"], ran);
  const Value report = cluster_.ask({"fetch", "1"});
  EXPECT_EQ(report["ran"], report["tasks"]);
  EXPECT_EQ(report["files"].items().size(), kFrames);
  EXPECT_EQ(inode_of_first_frame(), written);
  EXPECT_EQ(frames("out"), expected_frames());
}

TEST_F(LargeJobs, ABakeLargerThanTheStoreFinishesOnceItIsFetched) {
  cluster_.start_server({"KILN_STORE_GB=0.0005"});
  cluster_.add_worker();
  cluster_.ask(job("bake", "land", {"--detach", "--tile", "128"}));
  await_full_store(1);
  cluster_.ask({"fetch", "1"});
  EXPECT_EQ(bits("land"), embedded_bits("bake"));
  wait_until("the store is back under its cap",
             [&] { return blob_files(cluster_.folder() / "server/server/blobs").size() < 10; });
}

TEST_F(LargeJobs, AnEmbeddedAnimationStaysWithinTheCacheAndCarriesOnAfterAKill) {
  const Command command = cluster_.command("home", spin("out", {"--json", "--threads", "1"}), {"KILN_CACHE_GB=0.004"});
  Process& first = cluster_.start(command);
  wait_until("half the frames are written", [&] { return fs::exists(frame("out", kFrames / 2)); });
  first.signal(SIGKILL);
  const ino_t written = inode_of_first_frame();
  EXPECT_EQ(cluster_.start(command).wait().status, 0);
  EXPECT_EQ(inode_of_first_frame(), written);
  EXPECT_EQ(frames("out"), expected_frames());

  // A tile is written before room is made for it.
  Process& whole = cluster_.start(
      cluster_.command("other", spin("again", {"--threads", "1", "--tile", "64"}), {"KILN_CACHE_GB=0.004"}));
  EXPECT_LE(peak_bytes(whole, "other/cache/blobs"), kCap * 11 / 10);
}

#ifndef __SANITIZE_ADDRESS__
TEST_F(LargeJobs, AWorkersMemoryDoesNotGrowWithTheNumberOfScenes) {
  cluster_.start_server();
  const Process& worker = cluster_.add_worker({"--threads", "2"});
  const auto peak_kibibytes_after = [&](const char* frames) {
    const Value id = cluster_.ask({"render", "spin.json", "--turntable", frames, "--size", "8x8", "-o", "###.exr",
                                   "--set", "tonemap.exposure=0", "--detach"})["id"];
    cluster_.ask({"watch", id.dump()});
    return peak_kibibytes(worker);
  };
  const int64_t before = peak_kibibytes_after("20");
  EXPECT_LT(peak_kibibytes_after("400") - before, 40'000);
}
#endif

}  // namespace
}  // namespace kiln
