#include "tests/scheduler/scheduling.h"

namespace kiln {
namespace {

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
  consult_empty_store();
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
  scheduler_.set_drained(1, true);
  pass();
  EXPECT_EQ(leases(1), std::vector{begun});
  finish_oldest(1);
  EXPECT_EQ(count(1, 1), 0);
  scheduler_.set_drained(1, false);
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
