// How jobs share the workers' time and the store.
#include <list>

#include "tests/scheduler/scheduling.h"

namespace kiln {
namespace {

class Turns : public Scheduling {
 protected:
  static constexpr double kTaskSeconds = 0.1;

  Turns() { add_worker(1, 1, 4); }

  // Runs the worker's oldest lease. Like the renderer, it keeps two scenes. Returns the job and the seconds taken.
  std::pair<JobId, double> work(const std::function<double(JobId)>& setup_of) {
    pass(kTaskSeconds);
    const Lease lease = leases(1).at(0);
    const double setup = scenes_.remove(lease.id.job) == 0 ? setup_of(lease.id.job) : 0;
    scenes_.push_front(lease.id.job);
    if (scenes_.size() > 2) scenes_.pop_back();
    pass(setup);
    scheduler_.claim(1, lease, setup + kTaskSeconds, setup);
    scheduler_.commit(1, lease, {.blob = lease.name, .bytes = kTileBytes});
    if (job(lease.id.job).ended()) scheduler_.remove_job(lease.id.job);
    return {lease.id.job, setup + kTaskSeconds};
  }

 private:
  std::list<JobId> scenes_;
};

TEST_F(Turns, AnyNumberOfJobsTogetherCostWithinATenthOfWhatTheyCostInTurn) {
  JobId last = 0;
  for (const auto& [jobs, tasks] : {std::pair(3, 15), {3, 600}, {7, 200}, {60, 20}}) {
    for (int count = 0; count < jobs; ++count) add_job(++last, tasks);
    double seconds = 0;
    while (!scheduler_.jobs().empty()) seconds += work([](JobId) { return 1.0; }).second;
    EXPECT_LT(seconds, 1.1 * jobs * (1 + tasks * kTaskSeconds)) << jobs << " jobs of " << tasks;
  }
}

TEST_F(Turns, PeopleGetEqualTimeHoweverManyJobsTheyHave) {
  for (const double setup : {0.0, 0.5}) {
    for (const JobId id : {1, 2, 3, 4}) add_job(id, 5000, {.owner = id == 4 ? "Bo" : "Ada"});
    std::map<JobId, double> seconds;
    for (int tasks = 0; tasks < 2000; ++tasks) {
      const auto [id, taken] = work([&](JobId) { return setup; });
      seconds[id] += taken;
    }
    const double total = seconds[1] + seconds[2] + seconds[3] + seconds[4];
    EXPECT_NEAR(seconds[4] / total, 0.5, 0.06) << setup;
    for (const JobId id : {1, 2, 3}) EXPECT_NEAR(seconds[id] / total, 0.5 / 3, 0.05) << setup;
    for (const JobId id : {1, 2, 3, 4}) scheduler_.remove_job(id);
  }
}

TEST_F(Turns, AWorkerHoldsMoreTasksOnceTheyHaveProvedBrief) {
  JobId id = 0;
  for (const auto& [seconds, held] : {std::pair(0.1, 4), {0.001, 32}}) {
    const Stage stage{.kernel = "blur", .parameters = ++id, .tiling = {{100, 1}, {1, 1}}};
    scheduler_.add_job(id, TaskGraph({{stage}}, {}), {});
    pass();
    EXPECT_EQ(count(1, id), 4);
    for (int task = 0; task < 20; ++task) finish_oldest(1, seconds);
    EXPECT_EQ(count(1, id), held);
    scheduler_.remove_job(id);
  }
}

TEST_F(Turns, AResultThatIsStoredLateIsNotTakenForThatOfAJobPlannedAfresh) {
  std::vector<Lease> claimed;
  for (const int scene : {1, 2}) {
    scheduler_.remove_job(1);
    const Stage stage{.kernel = "blur", .parameters = scene, .tiling = {{1, 1}, {1, 1}}};
    scheduler_.add_job(1, TaskGraph({{stage}}, {}), {});
    pass();
    ASSERT_TRUE(scheduler_.claim(1, claimed.emplace_back(leases(1).at(0)), 0.1));
  }
  for (const Lease& lease : claimed) scheduler_.commit(1, lease, {.blob = lease.name, .bytes = kTileBytes});
  EXPECT_EQ(job(1).graph.result(0), claimed[1].name);
}

TEST_F(Turns, AJobBehindAHigherPriorityNamesIt) {
  add_job(1, 100);
  add_job(2, 100, {.priority = 5});
  pass();
  EXPECT_EQ(scheduler_.obstacle(job(1)), "waiting behind job 2, which has the higher priority 5");
  EXPECT_EQ(scheduler_.obstacle(job(2)), "");
}

TEST_F(Turns, JobsGetEqualTimeHoweverLongTheirScenesTake) {
  for (const JobId id : {1, 2, 3}) add_job(id, 5000);
  std::map<JobId, double> seconds;
  while (scheduler_.now() < FarmTime(480)) {
    const auto [id, taken] = work([](JobId job) { return job == 1 ? 1.0 : 0.0; });
    seconds[id] += taken;
  }
  for (const JobId id : {1, 2, 3}) EXPECT_NEAR(seconds[id], 160, 20);
}

TEST_F(Turns, AHigherPriorityDoesNotWaitForATurnToEnd) {
  add_job(1, 1000);
  work([](JobId) { return 5.0; });
  add_job(2, 1);
  for (int task = 0; task < 10; ++task) EXPECT_EQ(work([](JobId) { return 0.0; }).first, 1);
  add_job(3, 1, {.priority = 1});
  for (int task = 0; task < 4; ++task) work([](JobId) { return 0.0; });
  EXPECT_FALSE(scheduler_.jobs().contains(3));
}

class FullStore : public Scheduling {
 protected:
  static constexpr int kTilesInStore = 120;
  static constexpr int kTilesInFrame = 10;

  FullStore() {
    scheduler_.set_room({.capacity = kTilesInStore * kTileBytes, .most = 10 * kTilesInStore * kTileBytes});
    add_worker(1, 1, 4);
  }

  void add_frames(JobId id, int frames, int tiles = kTilesInFrame) {
    Plan plan;
    for (int frame = 0; frame < frames; ++frame) {
      const int stage = plan.add({.kernel = "trace", .parameters = 1000 * id + frame, .tiling = {{tiles, 1}, {1, 1}}});
      plan.outputs.push_back({{OutputKind::kPicture, frame}, stage});
    }
    scheduler_.add_job(id, TaskGraph(plan, {}), {});
  }
  void work_until_idle() {
    pass();
    while (!leases(1).empty()) finish_oldest(1);
  }
  int64_t pinned_tiles() { return scheduler_.pins().bytes() / kTileBytes; }
};

TEST_F(FullStore, ADetachedJobThatDoesNotFitWaitsAndLeavesRoomForOthers) {
  for (const JobId id : {1, 2, 3}) add_frames(id, 100);
  work_until_idle();
  EXPECT_EQ(pinned_tiles(), kTilesInStore * 2 / 3);
  EXPECT_EQ(scheduler_.obstacle(job(2)),
            "waiting for `kiln fetch 2`: the store is full of results that no one has fetched");
  EXPECT_EQ(scheduler_.queue_depth(), 0);
  add_frames(4, 2);
  work_until_idle();
  EXPECT_TRUE(job(4).ended());
}

TEST_F(FullStore, ADetachedJobThatFitsDoesNotWait) {
  add_frames(1, 11);
  work_until_idle();
  EXPECT_TRUE(job(1).ended());
}

TEST_F(FullStore, AnAttachedJobGoesOnWithinTheCapAsItsFramesAreWritten) {
  add_frames(1, 100);
  work_until_idle();
  add_frames(2, 50);
  const FetcherId fetcher = scheduler_.attach(2, {});
  for (int frame = 0; frame < 50; ++frame) {
    work_until_idle();
    ASSERT_TRUE(job(2).graph.is_complete(frame));
    EXPECT_LE(pinned_tiles(), kTilesInStore);
    scheduler_.acknowledge(2, fetcher, std::vector{frame}, frame + 1);
  }
  EXPECT_EQ(pinned_tiles(), kTilesInStore * 2 / 3);
}

TEST_F(FullStore, AJobWhoseLastFramesFillTheStoreLeavesRoomForItsFirst) {
  constexpr int kFrames = 30;
  add_frames(1, kFrames);
  const FetcherId fetcher = scheduler_.attach(1, {});
  std::set<Hash> stored;
  for (int task = job(1).graph.size() - kTilesInStore; task < job(1).graph.size(); ++task)
    stored.insert(job(1).name_of(task));
  const auto find = [&](const Hash& task) {
    return stored.contains(task) ? std::optional(StoredResult{.blob = task}) : std::nullopt;
  };
  for (int frame = 0; frame < kFrames; ++frame) {
    do {
      scheduler_.consult_store(1000, {find, [](const Hash&) { return kTileBytes; }});
      scheduler_.dispatch();
      for (const Lease& lease : leases(1)) {
        scheduler_.claim(1, lease, 0);
        scheduler_.commit(1, lease, {.blob = lease.name, .bytes = kTileBytes});
      }
      ASSERT_LE(pinned_tiles(), kTilesInStore);
    } while (!job(1).graph.is_complete(frame));
    scheduler_.acknowledge(1, fetcher, std::vector{frame}, frame + 1);
  }
  EXPECT_EQ(scheduler_.counters().cache_hits, kTilesInStore);
}

TEST_F(FullStore, AFrameLargerThanTheStorePassesTheCapButNotTheDiskAndStopsNoSmallJob) {
  add_frames(1, 2, 2 * kTilesInStore);
  scheduler_.attach(1, {});
  work_until_idle();
  EXPECT_EQ(pinned_tiles(), 2 * kTilesInStore);
  add_frames(3, 1);
  work_until_idle();
  EXPECT_TRUE(job(3).ended());
  add_frames(2, 1, 20 * kTilesInStore);
  scheduler_.attach(2, {});
  work_until_idle();
  EXPECT_NEAR(pinned_tiles(), 10 * kTilesInStore, 4);
  EXPECT_EQ(scheduler_.obstacle(job(2)), "paused: the coordinator's disk is full");
}

TEST_F(Scheduling, TheQueuesDepthCountsOnlyWhatANewWorkerCouldTake) {
  add_job(1, 4000, {.memory = 3'000'000'000});
  const Tiling wide{{500, 1}, {1, 1}};
  const Stage solve{.kernel = "solve", .tiling = {{1, 1}, {1, 1}}};
  scheduler_.add_job(
      2, TaskGraph({{solve, {.kernel = "spread", .tiling = wide, .inputs = {{0, Reach::everything()}}}}}, {}), {});
  pass();
  EXPECT_EQ(scheduler_.queue_depth(), 4001);

  v1::WorkerProfile small = profile(1);
  small.set_memory(1'000'000'000);
  scheduler_.connect(1, small);
  pass();
  EXPECT_EQ(scheduler_.queue_depth(), 0);
  finish_oldest(1);
  EXPECT_EQ(scheduler_.queue_depth(), 499);
  scheduler_.disconnect(1);
  EXPECT_EQ(scheduler_.queue_depth(), 500);
  pass(601);
  EXPECT_EQ(scheduler_.queue_depth(), 4500);
}

}  // namespace
}  // namespace kiln
