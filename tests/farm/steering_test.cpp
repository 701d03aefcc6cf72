// Where and when jobs run, and what they say when they do not.
#include <csignal>

#include "core/error.h"
#include "tests/farm/toy_farm.h"
#include "tests/support/toy_job.h"
#include "wire/messages.h"
#include "worker/availability.h"
#include "worker/worker.h"

namespace kiln {
namespace {

class Steering : public ToyFarm {
 protected:
  int64_t submit_after(int64_t before, int seed) {
    v1::JobSpec spec = make_spec(Value::object({{"seed", seed}}));
    spec.add_after(before);
    return submit(spec);
  }

  static Value frames(int count, const std::vector<Value>& bad) {
    return Value::object({{"frames", count}, {"bad_frames", Value::list(bad)}});
  }
};

TEST_F(Steering, AJobRunsOnlyOnWorkersWithItsTagsAndSaysWhichItLacks) {
  cluster_.add_worker({"--name", "desk", "--tag", "linux"});
  v1::JobSpec spec = make_spec(Value::object());
  spec.add_needs("Farm");
  spec.add_needs("linux");
  const int64_t job = submit(spec);
  await_end(submit(Value::object({{"seed", 1}})));
  EXPECT_EQ(status(job).note(), "waiting for a worker with the tags farm, linux");
  cluster_.start_server();
  cluster_.add_worker({"--name", "render01", "--tag", "FARM,linux"});
  const v1::JobReport report = await_end(job).report();
  ASSERT_EQ(report.makers_size(), 1);
  EXPECT_EQ(report.makers(0).worker(), "render01");
}

TEST_F(Steering, AJobWaitsUntilTheOneBeforeItIsDoneEvenIfItIsCached) {
  cluster_.add_worker({"--threads", "2"});
  await_end(submit(Value::object({{"seed", 7}})));
  const int64_t first = submit(with_trap(Value::object()));
  const int64_t second = submit_after(first, 7);
  await_trapped(1);
  EXPECT_EQ(status(second).note(), "waiting for job 2 to finish");
  cluster_.ask({"cancel", "2"});
  cluster_.start_server();
  EXPECT_PRED2(contains, status(second).note(), "job 2, which was cancelled");
  open_trap();
  cluster_.ask({"retry", "2"});
  EXPECT_EQ(await_end(second).status().state(), v1::JOB_STATE_DONE);
  EXPECT_EQ(status(first).state(), v1::JOB_STATE_DONE);
  EXPECT_THROW(submit_after(99, 0), InputError);
}

TEST_F(Steering, RemovingAnUnfinishedJobCancelsThoseThatWaitForIt) {
  const int64_t second = submit_after(submit(Value::object()), 1);
  cluster_.ask({"remove", "1"});
  EXPECT_EQ(status(second).note(), "job 1, which it waited for, was removed");
  cluster_.ask({"retry", "2"});
  cluster_.add_worker();
  EXPECT_EQ(await_end(second).status().state(), v1::JOB_STATE_DONE);
}

TEST_F(Steering, ABegunJobWithNoWorkerReadsAsWaitingAndTheKilledWorkerStaysListed) {
  Process& worker = cluster_.add_worker({"--threads", "2", "--name", "atlas"});
  const int64_t job = submit(with_trap(Value::object()));
  wait_until("the other tiles are done", [&] { return status(job).ran() == 15; });
  EXPECT_GT(status(job).seconds_left(), 0);
  worker.signal(SIGKILL);
  await_note(job, "waiting for a worker");
  EXPECT_EQ(status(job).state(), v1::JOB_STATE_WAITING);
  EXPECT_EQ(status(job).seconds_left(), 0);
  EXPECT_GT(status(job).started(), 0);
  EXPECT_TRUE(cluster_.ask({"workers"}).items().empty());
  EXPECT_PRED2(contains, cluster_.run_client({"workers"}).output, "atlas  lost");

  open_trap();
  Process& other = cluster_.add_worker();
  await_end(job);
  other.signal(SIGTERM);
  other.wait();
  EXPECT_EQ(cluster_.ask({"workers", "--all"}).items().size(), 1);
  cluster_.ask({"forget", "1"});
  EXPECT_TRUE(cluster_.ask({"workers", "--all"}).items().empty());
}

TEST_F(Steering, AWorkerOutsideItsHoursTakesNothingAndIsNamed) {
  const std::time_t in_two_days = std::time(nullptr) + std::time_t{48} * 3600;
  std::tm date{};
  const std::array days{"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
  cluster_.add_worker({"--name", "desk", "--hours", days.at(localtime_r(&in_two_days, &date)->tm_wday)});
  const int64_t job = submit(Value::object());
  await_note(job, "desk is away, as it is outside its hours");
  EXPECT_EQ(cluster_.ask({"workers"}).items().at(0)["state"], "away");
  EXPECT_EQ(status(job).ran(), 0);
}

TEST_F(Steering, AWorkerThatGivesWayStopsItsRunningTaskAndFreesItsMemory) {
  Connection connection(cluster_.join_file("worker"));
  LocalCache cache(cluster_.folder() / "cache", INT32_MAX, LocalCache::Hold::kNothing, INT32_MAX);
  FarmBlobs blobs(connection, cache, {});
  std::atomic<bool> in_use = false;
  std::atomic<int> rests = 0;
  WorkerOptions options{.run_kernel = run_toy_kernel,
                        .rest = [&] { ++rests; },
                        .away = [&] { return in_use ? "its machine is in use" : ""; }};
  options.hello.mutable_profile()->set_engine("toy");
  options.hello.mutable_profile()->set_cpu_class("plain");
  options.hello.mutable_profile()->set_threads(1);
  Worker worker(connection, blobs, std::move(options));
  const std::jthread thread([&](const std::stop_token& stop) { worker.run(stop); });
  const Value settings = with_trap(Value::object());
  const int64_t job = submit(settings);
  await_trapped(1);
  in_use = true;
  await_note(job, "is away, as its machine is in use");
  wait_until("it frees its memory", [&] { return rests > 0; });
  in_use = false;
  await_trapped(2);
  open_trap();
  expect_right_output(job, settings);
}

TEST_F(Steering, BadFramesStopNoOthersAndARetryCanTakeOnlySome) {
  cluster_.add_worker();
  const int64_t job = submit(frames(6, {2, 5}).with("fault", "error"));
  v1::JobStatus ended = await_end(job).status();
  EXPECT_EQ(ended.state(), v1::JOB_STATE_FAILED);
  EXPECT_EQ(ended.frames(), "1-6");
  EXPECT_EQ(ended.failed_frames(), "2,5");
  EXPECT_EQ(ended.frames_done(), 4);
  EXPECT_TRUE(ended.note().starts_with("frames 2,5 failed; in frame 2: the tile at 0,0")) << ended.note();

  EXPECT_EQ(cluster_.run_client({"retry", "1", "--frames", "7-9"}).status, 2);
  cluster_.ask({"retry", "1", "--frames", "5"});
  ended = await_end(job).status();
  EXPECT_EQ(ended.failed_frames(), "2,5");
  EXPECT_EQ(ended.frames_done(), 4);
  EXPECT_PRED2(contains, ended.note(), "in frame 5");
}

TEST_F(Steering, ARetryOfSomeFramesLeavesTheOthersForLater) {
  const int64_t job = submit(frames(4, {}));
  cluster_.ask({"cancel", "1"});
  cluster_.ask({"retry", "1", "--frames", "3"});
  cluster_.start_server();
  cluster_.add_worker();
  const v1::JobStatus ended = await_end(job).status();
  EXPECT_EQ(ended.state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(ended.ran(), 16);
  EXPECT_EQ(ended.note(), "the retry left out frames 1-2,4");
  cluster_.ask({"retry", "1"});
  EXPECT_EQ(await_end(job).status().frames_done(), 4);
}

TEST_F(Steering, AWatchOfSomeFramesEndsWhileTheOthersRun) {
  cluster_.add_worker({"--threads", "2"});
  v1::WatchRequest request;
  request.set_job(submit(with_trap(frames(3, {1}))));
  request.set_with_tiles(true);
  request.add_frames(3);
  v1::JobUpdate all;
  connect().watch(request, [&](const v1::JobUpdate& update) { all.MergeFrom(update); }, {});
  EXPECT_EQ(all.status().state(), v1::JOB_STATE_DONE);
  EXPECT_EQ(all.outputs_size(), 1);
  EXPECT_EQ(all.tiles().stages_size(), 16);
  EXPECT_FALSE(has_ended(status(request.job()).state()));
}

TEST(WorkingHours, ANightBelongsToTheDayOnWhichItBegins) {
  const WorkingHours hours({"Mon-Fri 19:30-8", "sunday"});
  const auto at = [&](int day, int hour, int minute) {
    return hours.includes({.tm_min = minute, .tm_hour = hour, .tm_wday = day});
  };
  EXPECT_FALSE(at(1, 7, 0));
  EXPECT_FALSE(at(1, 19, 29));
  EXPECT_TRUE(at(1, 19, 30));
  EXPECT_TRUE(at(6, 7, 59));
  EXPECT_FALSE(at(6, 8, 0));
  EXPECT_TRUE(at(0, 23, 59));
  for (const char* text : {"", "19", "25-8", "8-8", "7:60-8", "mo 1-2", "nights", "7pm-8am"})
    EXPECT_THROW(WorkingHours({text}), InputError) << text;
}

TEST(IdleWatch, TwoBusySecondsEndIdlenessUntilTheQuietTimeHasPassedAgain) {
  const ScratchFolder folder;
  int ticks = 0;
  folder.write("stat", "cpu  0 0");
  IdleWatch watch(Seconds(3), folder / "stat");
  Clock::time_point now;
  std::string idle;
  for (const int percent : {0, 0, 10, 0, 100, 0, 100, 100, 0, 0, 0}) {
    folder.write("stat", fmt::format("cpu  {} 99999", ticks += percent));
    idle += watch.is_idle(now += std::chrono::seconds(1)) ? 'y' : 'n';
  }
  EXPECT_EQ(idle, "nnnyyyynnny");
}

}  // namespace
}  // namespace kiln
