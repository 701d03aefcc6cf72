#include <csignal>

#include "tests/cluster/real_farm.h"

namespace kiln {
namespace {

class Embedded : public RealFarm {
 protected:
  Value report_of(const Words& words) const {
    const Outcome outcome = cluster_.run("home", words);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return Value::parse(outcome.output);
  }
};

TEST_F(Embedded, AnInterruptedRenderResumes) {
  const Words options{"--tile", "16", "--threads", "1", "--samples", "32", "--json"};
  Process& first = cluster_.start(cluster_.command("home", job("render", "picture", options)));
  // The worker has four leases, so five of these are recorded.
  wait_until("some tiles are done", [&] { return blob_files(cluster_.folder() / "home/cache/blobs").size() >= 9; });
  first.signal(SIGINT);
  EXPECT_EQ(first.wait().status, 130);
  EXPECT_FALSE(std::filesystem::exists(cluster_.folder() / "picture.exr"));

  EXPECT_GE(report_of(job("render", "picture", options))["cached"].integer(), 5);
  EXPECT_EQ(bits("picture"), embedded_bits("render", {"--samples", "32"}));
}

TEST_F(Embedded, TwoAtOnceInOneTinyCacheDoNotDisturbEachOther) {
  const Words tiny{"KILN_CACHE_GB=0.001"};
  Process& render = cluster_.start(cluster_.command("home", job("render", "picture"), tiny));
  Process& twin = cluster_.start(cluster_.command("home", job("render", "twin"), tiny));
  Process& bake = cluster_.start(cluster_.command("home", job("bake", "land"), tiny));
  for (Process* process : {&render, &twin, &bake}) EXPECT_EQ(process->wait().status, 0) << process->errors();
  EXPECT_EQ(bits("picture"), embedded_bits("render"));
  EXPECT_EQ(bits("twin"), bits("picture"));
  EXPECT_EQ(bits("land"), embedded_bits("bake"));
}

TEST_F(Embedded, ChangingAnEffectOrTheToneMapTracesNothing) {
  report_of(job("render", "first", {"--json"}));
  EXPECT_EQ(report_of(job("render", "toned", {"--json", "--set", "tonemap.type=agx"}))["ran"], 0);
  const Value report = report_of(job("render", "blurred", {"--json", "--set", R"(post=[{"type": "blur"}])"}));
  EXPECT_GT(report["ran"].integer(), 0);
  for (const Value& stage : report["stages"].items()) {
    EXPECT_EQ(stage[stage["kernel"].text().starts_with("render.") ? "ran" : "cached"], 0);
  }
}

TEST_F(Embedded, ADamagedTableOfResultsIsStartedAfresh) {
  cluster_.folder().write("home/cache/results.db", std::string(8192, 'x'));
  report_of(job("render", "first", {"--json"}));
  report_of(job("render", "second", {"--json"}));
  EXPECT_EQ(report_of(job("render", "third", {"--json"}))["ran"], 0);
  EXPECT_EQ(bits("third"), bits("first"));
}

TEST_F(Embedded, ACacheThatIsAllDamagedIsMadeAgain) {
  report_of(job("render", "first", {"--json"}));
  for (const auto& file : blob_files(cluster_.folder() / "home/cache/blobs")) damage(file);
  report_of(job("render", "second", {"--json"}));
  EXPECT_EQ(bits("second"), bits("first"));
}

}  // namespace
}  // namespace kiln
