// Renders that are carried on, previewed or given a time limit, through the real program.
#include <gmock/gmock.h>

#include <csignal>

#include "storage/files.h"
#include "tests/cluster/real_farm.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Refining : public RealFarm, public testing::WithParamInterface<bool> {
 protected:
  Refining() {
    cluster_.folder().write("render.json", R"({"objects": [{"shape": "sphere"}], "size": [256, 160], "max_bounces": 1,
        "environment": {"color": 1}})");
    if (!on_farm()) return;
    cluster_.start_server();
    cluster_.add_worker({"--threads", "2"});
  }

  static bool on_farm() { return GetParam(); }
  Command render(const std::string& output, const Words& options) const {
    const Words words = job("render", output, options);
    return on_farm() ? cluster_.client(words) : cluster_.command("home", words);
  }
  Value report_of(const std::string& output, Words options) const {
    options.emplace_back("--json");
    const Outcome outcome = Process(render(output, options)).wait();
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return Value::parse(outcome.output);
  }

  // For each stage that traced the picture, whether it ran.
  static std::vector<bool> traced(const Value& report) {
    std::vector<bool> ran;
    for (const Value& stage : report["stages"].items()) {
      if (stage["label"] == "trace") ran.push_back(stage["ran"] != 0);
    }
    return ran;
  }
};

INSTANTIATE_TEST_SUITE_P(, Refining, testing::Bool(), [](const auto& on) { return on.param ? "OnAFarm" : "Embedded"; });

TEST_P(Refining, MoreSamplesTraceOnlyTheNewOnesAndGiveTheSameBits) {
  EXPECT_THAT(traced(report_of("first", {"--samples", "64"})), testing::ElementsAre(true, true));
  EXPECT_THAT(traced(report_of("more", {"--samples", "100"})), testing::ElementsAre(false, true, true));
  EXPECT_THAT(traced(report_of("most", {"--samples", "128"})), testing::ElementsAre(false, true));
  EXPECT_EQ(bits("more"), embedded_bits("render", {"--samples", "100"}));
  EXPECT_EQ(bits("most"), embedded_bits("render", {"--samples", "128"}));
  EXPECT_THAT(traced(report_of("blurred", {"--samples", "128", "--set", R"(post=["blur"])"})),
              testing::ElementsAre(false));
}

TEST_P(Refining, SoDoEachOfAnAnimationsFrames) {
  const auto frames = [&](const char* samples) {
    return report_of("##", {"--frames", "1-3", "--size", "64x48", "--samples", samples});
  };
  frames("16");
  EXPECT_THAT(traced(frames("32")), testing::ElementsAre(false, true, false, true, false, true));
}

TEST_P(Refining, TheStoreKeepsOnePictureHoweverManyLedToIt) {
  // The tiles are too large to lie in the farm's database.
  EXPECT_EQ(traced(report_of("picture", {"--samples", "256", "--tile", "64"})).size(), 3);
  const fs::path store = cluster_.folder() / (on_farm() ? "server/server/blobs" : "home/cache/blobs");
  const auto tile_bytes = [&] {
    int64_t bytes = 0;
    for (const fs::path& blob : blob_files(store)) {
      if (const std::string content = read_if_present(blob).value_or(""); content.starts_with("KTL1"))
        bytes += std::ssize(content);
    }
    return bytes;
  };
  constexpr int64_t kPictureBytes = int64_t{256} * 160 * 16;
  wait_until("the earlier samples are deleted", [&] { return tile_bytes() < kPictureBytes * 3 / 2; });
  EXPECT_GT(tile_bytes(), kPictureBytes / 2);
}

TEST_P(Refining, ATimeLimitGivesThePictureOfTheSamplesThatItNames) {
  const std::string samples = report_of("timed", {"--time-limit", "1.5"})["samples"].dump();
  ASSERT_LT(std::stoi(samples), 65536);
  EXPECT_EQ(bits("timed"), embedded_bits("render", {"--samples", samples}));
  EXPECT_THAT(Process(render("few", {"--time-limit", "1000", "--samples", "3"})).wait().errors,
              HasSubstr("with 3 samples"));
  EXPECT_EQ(report_of("hurried", {"--time-limit", "0.001", "--size", "1500x1000"})["samples"], 1);
}

TEST_P(Refining, APreviewIsWrittenLongBeforeTheEnd) {
  Process& running = cluster_.start(render("picture", {"--preview", "--samples", "1000000"}));
  wait_until("there is a preview", [&] { return fs::exists(cluster_.folder() / "picture.exr"); });
  running.signal(SIGINT);
  EXPECT_EQ(running.wait().status, 130);
}

TEST_P(Refining, APreviewOfAnAnimationStartsWithSpreadOutFrames) {
  Process& running = cluster_.start(render("##", {"--preview", "--samples", "20000", "--frames", "1-29"}));
  wait_until("the last frame has a preview", [&] { return fs::exists(cluster_.folder() / "29.exr"); });
  running.signal(SIGINT);
  running.wait();
  EXPECT_FALSE(fs::exists(cluster_.folder() / "02.exr"));
}

TEST_P(Refining, APreviewLeavesTheFinishedPicture) {
  report_of("picture", {"--preview", "--samples", "256"});
  EXPECT_EQ(bits("picture"), embedded_bits("render", {"--samples", "256"}));
}

}  // namespace
}  // namespace kiln
