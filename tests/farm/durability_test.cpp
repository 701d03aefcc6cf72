#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "tests/farm/toy_farm.h"
#include "wire/rpc/farm_blobs.h"

namespace kiln {
namespace {

class Durability : public ToyFarm {
 protected:
  static Value large() { return Value::object({{"width", 512}, {"height", 256}, {"gain", 2}}); }
  std::vector<std::filesystem::path> stored() const { return blob_files(cluster_.folder() / "server/server/blobs"); }
  // To the coordinator, a limit on the size of its files is a full disk. Unlike a mount, it needs no privileges.
  void limit_files(rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(cluster_.server().id(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }
};

TEST_F(Durability, AKilledCoordinatorKeepsItsResultsAndItsWorkersRunningTask) {
  cluster_.add_worker({"--threads", "2"});
  const int64_t job = submit(with_trap(large()), 64);
  await_trapped(1);
  wait_until("all that can run has run", [&] { return status(job).ran() == 31 + 28; });
  Process& watcher = cluster_.start(cluster_.client({"watch", "1"}));

  cluster_.start_server();
  EXPECT_EQ(status(job).ran(), 31 + 28);
  wait_for_log(cluster_.server(), "worker joined");
  open_trap();
  expect_right_output(job, large());
  EXPECT_EQ(trapped().size(), 1);
  EXPECT_EQ(watcher.wait().status, 0);
}

TEST_F(Durability, DamagedResultsAreMadeAgainEvenAfterTheJobIsDone) {
  Process& worker = cluster_.add_worker();
  const int64_t job = submit(large(), kLargeTile);
  await_end(job);
  worker.signal(SIGKILL);
  ASSERT_EQ(stored().size(), 24);
  for (const auto& file : stored()) damage(file);
  cluster_.start_server();
  cluster_.add_worker();
  expect_right_output(job, large());
}

TEST_F(Durability, ADamagedInputIsAskedForAgain) {
  const Value settings = large().with("asset", assets_.put("a mesh").hex());
  const int64_t job = submit(settings);
  damage(stored().at(0));
  cluster_.add_worker();
  await_note(job, "an input was damaged");
  expect_right_output(job, settings);
}

TEST_F(Durability, AClientKeepsEvenALargeInputForItsLaterCommands) {
  constexpr int64_t kPlenty = 1 << 30;
  const ScratchFolder folder;
  const Blob input = std::make_shared<const std::string>(80 << 20, 'x');
  const Hash name = Hash::of(*input);
  {
    Connection connection = connect();
    LocalCache cache(folder.path(), kPlenty, LocalCache::Hold::kNothing, kPlenty);
    FarmBlobs(connection, cache, {}).store(name, input);
  }
  EXPECT_EQ(LocalCache(folder.path(), kPlenty, LocalCache::Hold::kNothing).size(name), std::ssize(*input));
}

#ifndef __SANITIZE_ADDRESS__
TEST_F(Durability, ALargeBlobPassesThroughTheCoordinatorWithoutBeingHeldWhole) {
  const Blob blob = std::make_shared<const std::string>(200 << 20, 'x');
  const std::vector names{Hash::of(*blob)};
  Connection connection = connect();
  connection.list_jobs(0, {});
  const int64_t before = peak_kibibytes(cluster_.server());
  connection.upload(names, [&](const Hash&) { return Blob(blob); }, {});
  Blob back;
  connection.download(names, 0, [&](const Hash&, const Blob& arrived) { back = arrived; }, {});
  EXPECT_TRUE(back && *back == *blob);
  EXPECT_LT(peak_kibibytes(cluster_.server()) - before, 100'000);
}
#endif

TEST_F(Durability, ALargeBlobThatProvesDamagedAtItsEndIsMissingAndTheNextStillComes) {
  const std::vector names{assets_.put(std::string(5 << 20, 'x')), assets_.put("whole")};
  Connection connection = connect();
  connection.upload(names, [&](const Hash& name) { return assets_.get(name); }, {});
  damage(cluster_.folder() / "server/server/blobs" / names[0].hex());
  std::vector<bool> arrived;
  connection.download(names, 0, [&](const Hash&, const Blob& blob) { arrived.push_back(blob != nullptr); }, {});
  EXPECT_EQ(arrived, (std::vector{false, true}));
  EXPECT_EQ(stored().size(), 1);
}

TEST_F(Durability, AnInputThatWasDeletedByHandIsAskedForAtTheNextSubmission) {
  const Value settings = large().with("asset", assets_.put("a mesh").hex());
  submit(settings);
  std::filesystem::remove(stored().at(0));
  submit(settings);
  EXPECT_EQ(stored().size(), 1);
}

TEST_F(Durability, AFullDiskPausesWorkAndCorruptsNothing) {
  for (const int tile : {32, kLargeTile}) {
    const int64_t job = submit(large(), tile);
    limit_files(20'000);
    Process& worker = cluster_.add_worker();
    await_note(job, "full");
    EXPECT_EQ(status(job).ran(), 0);
    limit_files(RLIM_INFINITY);
    expect_right_output(job, large());
    worker.signal(SIGKILL);
  }
  cluster_.start_server();
  expect_right_output(1, large());
}

TEST_F(Durability, EvictionSparesResultsUntilTheyAreFetched) {
  cluster_.start_server({"KILN_STORE_GB=0.0009"});
  cluster_.add_worker();
  const Value half_megabyte = large().with("gain", {});
  const int64_t first = submit(half_megabyte, kLargeTile);
  await_end(first);
  const int64_t second = submit(half_megabyte.with("seed", 1), kLargeTile);
  await_note(second, "the store is full");
  expect_right_output(first, half_megabyte);
  EXPECT_EQ(status(first).starts(), 0);

  connect().control(first, v1::ControlRequest::ACTION_MARK_FETCHED, {});
  expect_right_output(second, half_megabyte.with("seed", 1));
  uintmax_t bytes = 0;
  for (const auto& file : stored()) bytes += std::filesystem::file_size(file);
  EXPECT_LE(bytes, 900'000);
}

TEST_F(Durability, FailedJobsGiveWayToLiveWork) {
  cluster_.start_server({"KILN_STORE_GB=0.002"});
  cluster_.add_worker();
  const auto with_input = [&](char letter) {
    return large().with("asset", assets_.put(std::string(600'000, letter)).hex());
  };
  for (char letter = 'a'; letter < 'g'; ++letter) {
    const int64_t job = submit(with_input(letter).with("gain", {}).with("fault", "input"), kLargeTile);
    EXPECT_EQ(await_end(job).status().state(), v1::JOB_STATE_FAILED);
  }
  const Value good = with_input('z').with("gain", {});
  const int64_t job = submit(good, kLargeTile);
  await_end(job);
  expect_right_output(job, good);
  uintmax_t bytes = 0;
  for (const auto& file : stored()) bytes += std::filesystem::file_size(file);
  EXPECT_LE(bytes, 2'000'000);
}

TEST_F(Durability, AStoreFromANewerKilnIsRefusedUntouched) {
  submit(large());
  cluster_.server().signal(SIGTERM);
  EXPECT_EQ(cluster_.server().wait().status, 0);
  constexpr int kLowByteOfUserVersion = 63;
  std::fstream(cluster_.folder() / "server/server/jobs.db").seekp(kLowByteOfUserVersion).put(99);
  const std::string before = cluster_.folder().read("server/server/jobs.db");

  const Outcome outcome = cluster_.run("server", {"server", "--listen", "127.0.0.1:0"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_PRED2(contains, outcome.errors, "newer Kiln");
  EXPECT_TRUE(cluster_.folder().read("server/server/jobs.db") == before);
}

TEST_F(Durability, TwoCoordinatorsCannotShareAHomeOrAPort) {
  EXPECT_PRED2(contains, cluster_.run("server", {"server", "--listen", "127.0.0.1:0"}).errors, "another coordinator");
  const Outcome outcome =
      cluster_.run("other", {"server", "--listen", JoinFile::read(cluster_.join_file("client")).address});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_PRED2(contains, outcome.errors, "cannot listen");
}

}  // namespace
}  // namespace kiln
