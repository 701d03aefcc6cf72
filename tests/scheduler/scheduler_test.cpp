#include "server/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace kiln {
namespace {

class Scheduling : public testing::Test {
 protected:
  // Jobs with one `scene` share their assets.
  void add_job(JobId id, int tasks, JobTerms terms = {}, std::optional<int> scene = {}) {
    const Stage stage{.kernel = "trace",
                      .parameters = id,
                      .assets = {Hash::of(std::to_string(scene.value_or(id)))},
                      .tiling = {{tasks, 1}, {1, 1}}};
    scheduler_.add_job(id, TaskGraph({{stage}}, ""), std::move(terms));
  }

  static v1::WorkerProfile profile(WorkerId id, int threads = 1, int slots = 1) {
    v1::WorkerProfile profile;
    profile.set_name("worker" + std::to_string(id));
    profile.set_run("run" + std::to_string(id));
    profile.set_threads(threads);
    profile.set_slots(slots);
    return profile;
  }
  void add_worker(WorkerId id, int threads = 1, int slots = 1) { scheduler_.connect(id, profile(id, threads, slots)); }

  // Every worker but the silent one sends heartbeats meanwhile.
  void pass(double seconds = 0.1, WorkerId silent = 0) {
    for (auto steps = std::lround(10 * seconds); steps > 0; --steps) {
      for (const auto& [id, worker] : scheduler_.workers()) {
        if (id != silent) scheduler_.hear_from(id, false);
      }
      scheduler_.advance(FarmTime(0.1));
      do {
        scheduler_.consult_store(100, [](JobId, const Hash&, bool) { return std::nullopt; });
      } while (scheduler_.dispatch());
    }
  }

  std::vector<Lease> leases(WorkerId id) const {
    std::vector<Lease> held;
    for (const auto& each : scheduler_.workers().at(id).leases) held.push_back(each.lease);
    return held;
  }
  int64_t count(WorkerId id, JobId job) const {
    return std::ranges::count(leases(id), job, [](const Lease& lease) { return lease.id.job; });
  }
  void finish_oldest(WorkerId id, double seconds = 0.1) {
    const Lease lease = leases(id).at(0);
    ASSERT_TRUE(scheduler_.claim(id, lease, seconds));
    scheduler_.commit(id, lease, {});
    pass();
  }
  const ScheduledJob& job(JobId id) const { return scheduler_.jobs().at(id); }

  Scheduler scheduler_;
};

TEST_F(Scheduling, HigherPriorityRunsFirst) {
  add_job(1, 10);
  add_job(2, 3, {.priority = 1});
  add_worker(1, 2, 4);
  pass();
  EXPECT_EQ(count(1, 2), 3);
  EXPECT_EQ(count(1, 1), 1);
}

TEST_F(Scheduling, ANewPriorityHoldsFromTheNextLease) {
  add_job(1, 10, {.priority = 1});
  add_job(2, 10);
  add_worker(1);
  pass();
  scheduler_.set_priority(2, 2);
  EXPECT_EQ(count(1, 1), 1);
  finish_oldest(1);
  EXPECT_EQ(count(1, 2), 1);
}

TEST_F(Scheduling, AmongThousandsOfJobsLeasesGoOutInTurnsUntilEverySlotIsFull) {
  for (JobId id = 1; id <= 2000; ++id) add_job(id, 2);
  add_worker(1, 100, 400);
  scheduler_.consult_store(100, [](JobId, const Hash&, bool) { return std::nullopt; });
  EXPECT_TRUE(scheduler_.dispatch());
  EXPECT_LT(leases(1).size(), 400);
  pass();
  EXPECT_EQ(leases(1).size(), 400);
}

TEST_F(Scheduling, ADrainedWorkerKeepsOnlyWhatItHasBegun) {
  add_job(1, 10);
  add_worker(1, 1, 4);
  pass();
  const Lease begun = leases(1).at(0);
  scheduler_.pulse(1, begun, 0);
  scheduler_.set_drained("run1", true);
  pass();
  EXPECT_EQ(leases(1), std::vector{begun});
  finish_oldest(1);
  EXPECT_EQ(count(1, 1), 0);
  scheduler_.set_drained("run1", false);
  pass();
  EXPECT_EQ(count(1, 1), 4);
}

TEST(Throughput, HoldsTheLastFiveMinutesInWholePeriods) {
  Throughput throughput;
  for (const double second : {1, 2, 7, 306}) throughput.count(FarmTime(second));
  std::vector<int> expected(60);
  expected.front() = 1;
  EXPECT_EQ(throughput.history(FarmTime(309)), expected);
  std::ranges::reverse(expected);
  EXPECT_EQ(throughput.history(FarmTime(310)), expected);
}

TEST_F(Scheduling, EqualPrioritiesGetEqualShares) {
  for (const JobId id : {1, 2, 3}) add_job(id, 100 * static_cast<int>(id));
  add_worker(1, 8, 12);
  pass();
  for (int round = 0; round < 50; ++round) finish_oldest(1);
  for (const JobId id : {1, 2, 3}) EXPECT_EQ(count(1, id), 4);
}

TEST_F(Scheduling, ASmallJobTakesTheNextFreeSlotFromAHugeOne) {
  add_job(1, 100'000);
  add_worker(1, 1, 4);
  pass();
  add_job(2, 1);
  finish_oldest(1);
  EXPECT_EQ(count(1, 2), 1);
}

TEST_F(Scheduling, WithMoreJobsThanSlotsEachGetsATurn) {
  for (JobId id = 1; id <= 5; ++id) add_job(id, 1000);
  add_job(6, 1);
  add_worker(1);
  pass();
  for (int round = 0; round < 120; ++round) finish_oldest(1);
  EXPECT_TRUE(job(6).ended());
}

TEST_F(Scheduling, AWorkerThatHoldsTheSceneIsPreferred) {
  add_worker(2);
  add_job(1, 1, {}, 7);
  pass();
  finish_oldest(2);
  add_worker(1);
  add_worker(3);
  add_job(2, 1, {}, 7);
  pass();
  EXPECT_EQ(count(2, 2), 1);
}

TEST_F(Scheduling, PrefetchedLeasesMoveToAnIdleWorker) {
  add_job(1, 4);
  add_worker(1, 1, 4);
  pass();
  EXPECT_EQ(count(1, 1), 4);
  add_worker(2, 2, 6);
  pass(1.5);
  EXPECT_EQ(count(1, 1), 2);
  EXPECT_EQ(count(2, 1), 2);
}

TEST_F(Scheduling, AStragglerGetsASecondAttemptAndOnlyTheFirstResultCounts) {
  add_job(1, 2);
  add_worker(1);
  add_worker(2);
  pass();
  finish_oldest(2, 1.0);
  pass(2.5);
  EXPECT_TRUE(leases(2).empty());
  pass(1);
  const Lease straggler = leases(1).at(0);
  EXPECT_EQ(leases(2), std::vector{straggler});
  EXPECT_TRUE(scheduler_.claim(2, straggler, 1));
  EXPECT_FALSE(scheduler_.claim(1, straggler, 1));
  EXPECT_TRUE(leases(1).empty());
}

TEST_F(Scheduling, ASilentWorkersTaskMovesWithinEightSeconds) {
  add_job(1, 1);
  add_worker(1);
  pass();
  add_worker(2);
  pass(5, 1);
  EXPECT_EQ(count(1, 1), 1);
  pass(2, 1);
  EXPECT_EQ(count(2, 1), 1);
  EXPECT_FALSE(scheduler_.workers().contains(1));
}

TEST_F(Scheduling, ALongTaskIsLeftAloneUntilItStopsMakingProgress) {
  add_job(1, 1);
  add_worker(1);
  pass();
  add_worker(2);
  const Lease lease = leases(1).at(0);
  for (int minute = 0; minute < 60; ++minute) {
    scheduler_.pulse(1, lease, minute);
    pass(60);
  }
  EXPECT_TRUE(leases(2).empty());
  pass(Scheduler::kStallLimit.count());
  EXPECT_TRUE(leases(1).empty());
  EXPECT_EQ(leases(2), std::vector{lease});
}

TEST_F(Scheduling, LostConnectionsNeverFailAJob) {
  add_job(1, 1);
  for (WorkerId id = 1; id < 50; ++id) {
    scheduler_.connect(id, profile(1));
    pass();
    EXPECT_EQ(count(id, 1), 1);
    scheduler_.disconnect(id);
  }
  EXPECT_FALSE(job(1).failure);
}

TEST_F(Scheduling, ATaskThatKeepsKillingWorkersRunsAloneAndThenFailsItsJob) {
  add_job(1, 1);
  add_job(2, 100);
  WorkerId id = 0;
  while (!job(1).failure) {
    add_worker(++id, 2, 4);
    pass();
    while (count(id, 1) == 0) finish_oldest(id);
    EXPECT_EQ(leases(id).size() == 1, id > 2);
    scheduler_.disconnect(id);
  }
  EXPECT_EQ(id, Scheduler::kStrikeLimit);
  EXPECT_FALSE(job(2).failure);
}

TEST_F(Scheduling, AJobGoesOnlyToWorkersWithItsMemoryAndKernels) {
  add_job(1, 9, {.memory = 3'000'000'000});
  v1::WorkerProfile small = profile(1);
  small.set_memory(1'000'000'000);
  scheduler_.connect(1, small);
  pass();
  EXPECT_EQ(scheduler_.obstacle(job(1)), "waiting for a worker with 3.0 GB of memory");
  scheduler_.disconnect(1);

  v1::WorkerProfile lacking = profile(2);
  lacking.add_absent_kernels("trace");
  scheduler_.connect(2, lacking);
  pass();
  EXPECT_EQ(scheduler_.obstacle(job(1)), "waiting for a worker that was built with trace");
  add_worker(3);
  pass();
  EXPECT_EQ(count(2, 1), 0);
  EXPECT_EQ(count(3, 1), 1);
}

TEST_F(Scheduling, AReturningWorkerGetsBackOnlyLeasesThatAreFreeAndUnchanged) {
  add_job(1, 3);
  add_worker(1, 3, 3);
  pass();
  std::vector<Lease> held = leases(1);
  scheduler_.disconnect(1);
  add_worker(2);
  pass();
  held[2].name = Hash::of("other inputs");
  scheduler_.connect(3, profile(1, 3, 3));
  for (const Lease& lease : held) scheduler_.adopt(3, lease);
  scheduler_.adopt(3, {{1, 99}, {}});
  EXPECT_EQ(leases(3), std::vector{held[1]});
}

}  // namespace
}  // namespace kiln
