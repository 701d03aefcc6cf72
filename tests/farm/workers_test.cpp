#include <fmt/core.h>

#include <csignal>
#include <map>

#include "core/error.h"
#include "tests/farm/toy_farm.h"

namespace kiln {
namespace {

using Workers = ToyFarm;

Value staged() { return Value::object({{"width", 150}, {"height", 70}, {"gain", 2}}); }
Value one_tile() { return Value::object({{"width", 8}, {"height", 8}}); }

TEST_F(Workers, AKilledWorkersTaskMoves) {
  Process& doomed = cluster_.add_worker();
  const int64_t job = submit(with_trap(one_tile()));
  await_trapped(1);
  const Process& other = cluster_.add_worker();
  doomed.signal(SIGKILL);
  await_trapped(2);
  EXPECT_EQ(trapped()[1], other.id());
  open_trap();
  expect_right_output(job, one_tile());
}

TEST_F(Workers, AFrozenWorkersTaskMovesWhileALongHealthyOneIsLeftAlone) {
  const Process& healthy = cluster_.add_worker();
  const int64_t long_job = submit(with_trap(one_tile()));
  await_trapped(1);
  Process& frozen = cluster_.add_worker();
  const int64_t job = submit(with_trap(one_tile().with("seed", 1)));
  await_trapped(2);
  frozen.signal(SIGSTOP);
  const Process& spare = cluster_.add_worker();
  await_trapped(3);
  open_trap();
  expect_right_output(long_job, one_tile());
  expect_right_output(job, one_tile().with("seed", 1));
  EXPECT_EQ(trapped(), (std::vector{healthy.id(), frozen.id(), spare.id()}));

  frozen.signal(SIGCONT);
  wait_until("it rejoins", [&] { return connect().list_workers(0, {}).workers_size() == 3; });
}

TEST_F(Workers, ACrashingTaskFailsItsOwnJobAndCostsNoWorker) {
  Process& worker = cluster_.add_worker({"--threads", "2"});
  const Value bystander = staged().with("milliseconds", 2);
  const int64_t innocent = submit(bystander);
  const v1::JobStatus guilty = await_end(submit(staged().with("fault", "crash"))).status();
  EXPECT_EQ(guilty.state(), v1::JOB_STATE_FAILED);
  EXPECT_PRED2(contains, guilty.note(), "the tile at 0,0 of fill keeps taking workers down");
  EXPECT_PRED2(contains, guilty.note(), "SIGABRT");
  expect_right_output(innocent, bystander);
  EXPECT_TRUE(worker.running());
}

TEST_F(Workers, ATaskThatUsesUpMemoryFailsItsOwnJobAndCostsNoWorker) {
  Process& worker = cluster_.add_worker({"--threads", "1"}, {"KILN_MEMORY_GB=0.5"});
  const v1::JobStatus guilty = await_end(submit(one_tile().with("fault", "memory"))).status();
  EXPECT_EQ(guilty.state(), v1::JOB_STATE_FAILED);
  EXPECT_PRED2(contains, guilty.note(), "crashed (out of memory)");
  expect_right_output(submit(one_tile()), one_tile());
  EXPECT_TRUE(worker.running());
}

TEST_F(Workers, ADrainedOneStaysDrainedThroughARestartOfTheCoordinator) {
  const auto listed = [&] { return cluster_.ask({"workers"}).items(); };
  const auto id = [&] { return listed().at(0)["id"].dump(); };
  cluster_.add_worker();
  EXPECT_EQ(cluster_.ask({"drain", id()})["state"], "drained");

  cluster_.start_server();
  wait_until("it rejoins", [&] { return !listed().empty(); });
  const int64_t job = submit(staged());
  EXPECT_EQ(listed().at(0)["state"], "drained");
  EXPECT_TRUE(status(job).note().starts_with("waiting for a worker: "));
  EXPECT_TRUE(status(job).note().ends_with(" is drained"));
  cluster_.ask({"enable", id()});
  expect_right_output(job, staged());
}

class Identities : public ToyFarm {
 protected:
  using States = std::map<int64_t, std::string>;

  // They all share one home. Their threads tell them apart.
  Process& start_worker(int threads) {
    Process& worker = cluster_.start(cluster_.command(
        "machine", {"worker", "--farm", cluster_.join_file("worker"), "--threads", std::to_string(threads)}));
    wait_for_log(worker, "joined the farm");
    return worker;
  }
  // Such as "2 drained", by id, once that many are connected.
  States listed(int count) const {
    v1::WorkerPage page;
    wait_until("the workers are listed",
               [&] { return (page = connect().list_workers(0, {})).workers_size() == count; });
    States states;
    for (const v1::WorkerStatus& worker : page.workers()) {
      states[worker.id()] = fmt::format("{} {}", worker.profile().threads(), worker.state());
    }
    return states;
  }
};

TEST_F(Identities, WorkersKeepTheirIdsInWhateverOrderTheyRejoin) {
  const Process& first = start_worker(1);
  start_worker(2);
  first.signal(SIGSTOP);
  cluster_.start_server();
  EXPECT_EQ(listed(1), (States{{2, "2 idle"}}));
  EXPECT_EQ(cluster_.run_client({"drain", "1"}).status, 2);
  first.signal(SIGCONT);
  EXPECT_EQ(listed(2), (States{{1, "1 idle"}, {2, "2 idle"}}));
}

TEST_F(Identities, ADrainOutlastsACrashAndAKillButNotACleanExit) {
  Process& worker = start_worker(1);
  await_end(submit(one_tile()));
  Process& neighbour = start_worker(2);
  cluster_.ask({"drain", "1"});
  worker.signal(SIGABRT);
  wait_for_log(cluster_.server(), "worker restarted after a crash");
  EXPECT_EQ(listed(2), (States{{1, "1 drained"}, {2, "2 idle"}}));

  neighbour.signal(SIGTERM);
  worker.signal(SIGKILL);
  neighbour.wait();
  worker.wait();
  cluster_.start_server();
  Process& revived = start_worker(1);
  EXPECT_EQ(listed(1), (States{{1, "1 drained"}}));

  start_worker(2);
  revived.signal(SIGTERM);
  revived.wait();
  start_worker(1);
  EXPECT_EQ(listed(2), (States{{1, "1 idle"}, {2, "2 idle"}}));
}

TEST_F(Workers, OneThatKeepsFailingIsSetAside) {
  cluster_.add_worker({"--threads", "1"}, {"TOY_BROKEN=1"});
  cluster_.add_worker();
  expect_right_output(submit(staged().with("milliseconds", 2)), staged());
  EXPECT_EQ(cluster_.ask({"workers"}).items().at(0)["state"], "set aside");
}

TEST_F(Workers, SigtermFinishesTheRunningTaskAndGivesBackTheRest) {
  Process& worker = cluster_.add_worker();
  const int64_t job = submit(with_trap(staged()));
  await_trapped(1);
  worker.signal(SIGTERM);
  wait_until("it gives back what has not begun", [&] {
    const v1::WorkerStatus status = connect().list_workers(0, {}).workers().at(0);
    return status.state() == "draining" && status.leases() == 1;
  });
  open_trap();
  EXPECT_EQ(worker.wait().status, 0);
  EXPECT_GE(status(job).ran(), 1);
  cluster_.add_worker();
  expect_right_output(job, staged());
  EXPECT_EQ(trapped().size(), 1);
}

TEST_F(Workers, OneOfAnotherEngineVersionIsRefused) {
  const Outcome outcome =
      Process(cluster_.command("odd", {"worker", "--farm", cluster_.join_file("worker")}, {"TOY_ENGINE=other"})).wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_PRED2(contains, outcome.errors, "the coordinator has engine version toy, but this worker has other");
}

TEST_F(Workers, AJobThatNoneHasTheKernelsForIsRefusedAtOnce) {
  cluster_.add_worker({"--threads", "1"}, {"TOY_LACKS=toy.blur"});
  EXPECT_THROW(submit(staged()), InputError);
  expect_right_output(submit(one_tile()), one_tile());
  cluster_.add_worker();
  EXPECT_EQ(await_end(submit(staged())).report().makers_size(), 1);
}

TEST_F(Workers, OneCanExitWhenIdle) {
  const int64_t job = submit(staged());
  EXPECT_EQ(cluster_.add_worker({"--exit-when-idle", "0.1"}).wait().status, 0);
  EXPECT_EQ(status(job).state(), v1::JOB_STATE_DONE);
}

}  // namespace
}  // namespace kiln
