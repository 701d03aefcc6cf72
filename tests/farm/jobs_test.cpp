#include <csignal>

#include "core/error.h"
#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

using Jobs = ToyFarm;

Value staged() { return Value::object({{"width", 150}, {"height", 70}, {"gain", 2}}); }
Value one_tile() { return Value::object({{"width", 8}, {"height", 8}}); }

TEST_F(Jobs, HalosAndReductionsGiveTheUntiledResult) {
  cluster_.add_worker();
  cluster_.add_worker({"--threads", "2"});
  const Value settings = staged().with("asset", assets_.put(std::string(5'000'000, 'a')).hex());
  for (const int tile : {7, 16, kLargeTile}) expect_right_output(submit(settings, tile), settings);
}

TEST_F(Jobs, ChangingTheLastStageRerunsOnlyThatStage) {
  cluster_.add_worker();
  await_end(submit(staged()));
  const std::vector<Value> stages =
      cluster_.ask({"watch", std::to_string(submit(staged().with("gain", 3)))})["stages"].items();
  ASSERT_EQ(stages.size(), 4);
  for (const Value& stage : stages) {
    const bool last = stage["label"] == "scale";
    EXPECT_EQ(stage[last ? "ran" : "cached"], stage["tasks"]);
    EXPECT_EQ(stage[last ? "cached" : "ran"], 0);
  }
}

TEST_F(Jobs, SubmittingTwiceWithOneKeyMakesOneJob) {
  const v1::JobSpec spec = make_spec(staged());
  EXPECT_EQ(submit(spec), submit(spec));
  EXPECT_EQ(cluster_.ask({"jobs"}).items().size(), 1);
}

TEST_F(Jobs, AnAssetIsUploadedOnce) {
  const Value settings = staged().with("asset", assets_.put("mesh").hex());
  EXPECT_EQ(connect().submit(make_spec(settings), {}).missing_blobs().size(), sizeof(Hash));
  submit(settings);
  EXPECT_NE(connect().submit(make_spec(settings.with("seed", 1)), {}).job(), 0);
}

TEST_F(Jobs, CanBePausedResumedCancelledRetriedAndRemoved) {
  const std::string id = std::to_string(submit(staged()));
  EXPECT_EQ(cluster_.ask({"jobs"}).items().at(0)["note"], "waiting for a worker");
  EXPECT_EQ(cluster_.ask({"pause", id})["state"], "paused");
  cluster_.add_worker();
  await_end(submit(one_tile()));
  EXPECT_EQ(status(1).ran(), 0);

  EXPECT_EQ(cluster_.ask({"cancel", id})["state"], "cancelled");
  EXPECT_EQ(cluster_.run_client({"watch", id}).status, 1);
  EXPECT_EQ(cluster_.run_client({"resume", id}).errors, "kiln: job 1 is cancelled, so it cannot be resumed\n");
  cluster_.ask({"retry", id});
  expect_right_output(1, staged());

  EXPECT_EQ(cluster_.ask({"remove", id})["state"], "removed");
  const Outcome gone = cluster_.run_client({"watch", id});
  EXPECT_EQ(gone.status, 2);
  EXPECT_EQ(gone.errors, "kiln: there is no job 1\n");
}

TEST_F(Jobs, APauseSurvivesARestart) {
  const std::string id = std::to_string(submit(staged()));
  cluster_.ask({"pause", id});
  cluster_.start_server();
  EXPECT_EQ(status(1).state(), v1::JOB_STATE_PAUSED);
  cluster_.add_worker();
  cluster_.ask({"resume", id});
  expect_right_output(1, staged());
}

TEST_F(Jobs, CancellingStopsARunningKernel) {
  cluster_.add_worker();
  const int64_t stuck = submit(with_trap(one_tile()));
  await_trapped(1);
  cluster_.ask({"cancel", std::to_string(stuck)});
  expect_right_output(submit(staged()), staged());
}

TEST_F(Jobs, BadInputInAKernelFailsTheJobAtOnce) {
  cluster_.add_worker();
  const Outcome outcome = cluster_.run_client({"watch", std::to_string(submit(staged().with("fault", "input")))});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.errors, "kiln: job 1 failed: the toy's input is bad\n");
}

TEST_F(Jobs, OtherErrorsAreRetriedAndThenFailTheJobWithTheReason) {
  cluster_.add_worker();
  const Outcome outcome = cluster_.run_client({"watch", std::to_string(submit(staged().with("fault", "error")))});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_PRED2(contains, outcome.errors, "the tile at 0,0 of fill failed 4 times");
  EXPECT_PRED2(contains, outcome.errors, "the toy broke");
}

TEST_F(Jobs, AnExactJobStaysOnOneClassThatEachTileRecords) {
  cluster_.add_worker({"--threads", "1"}, {"TOY_CLASS=narrow"});
  cluster_.add_worker({"--threads", "2"}, {"TOY_CLASS=wide"});
  v1::JobSpec spec = make_spec(staged());
  spec.set_exact(true);
  const Value report = cluster_.ask({"watch", std::to_string(submit(spec))});
  ASSERT_EQ(report["made_by"].items().size(), 1);
  EXPECT_EQ(report["made_by"].items()[0]["cpu_class"], "wide");
  EXPECT_EQ(report["made_by"].items()[0]["tasks"], report["tasks"]);
}

TEST_F(Jobs, ControlCodesInANameStayText) {
  v1::JobSpec spec = make_spec(staged());
  spec.set_name("a\x1b[2J\nb\u009b \u6a21\u578b");
  submit(spec);
  EXPECT_PRED2(contains, cluster_.run_client({"jobs"}).output, "a\\x1b[2J\\nb\\x9b \u6a21\u578b");
}

TEST_F(Jobs, TheCoordinatorChecksLimitsItself) {
  EXPECT_THROW(submit(Value::object({{"width", 60'000}, {"height", 60'000}}), 1), InputError);
  v1::JobSpec spec = make_spec(staged());
  spec.set_settings(std::string(100'000, '[') + std::string(100'000, ']'));
  EXPECT_THROW(submit(spec), InputError);
  spec = make_spec(staged());
  spec.set_name(std::string(2000, 'n'));
  EXPECT_THROW(submit(spec), InputError);
  spec = make_spec(staged(), -1);
  EXPECT_THROW(submit(spec), InputError);
  const auto wrong_content = [](const Hash&) { return std::make_shared<const std::string>("other"); };
  EXPECT_THROW(connect().upload(std::vector{Hash::of("one")}, wrong_content, {}), Error);
  EXPECT_TRUE(cluster_.ask({"jobs"}).items().empty());
}

TEST_F(Jobs, InterruptingAWatchSaysHowToGoOn) {
  Process& watcher = cluster_.start(cluster_.client({"watch", std::to_string(submit(staged()))}));
  wait_for_log(watcher, "waiting for a worker");
  watcher.signal(SIGINT);
  const Outcome outcome = watcher.wait();
  EXPECT_EQ(outcome.status, 130);
  EXPECT_PRED2(contains, outcome.errors, "kiln fetch 1");
  EXPECT_PRED2(contains, outcome.errors, "kiln cancel 1");
  EXPECT_EQ(status(1).state(), v1::JOB_STATE_QUEUED);
}

}  // namespace
}  // namespace kiln
