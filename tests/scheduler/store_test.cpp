#include <gtest/gtest.h>

#include <fstream>

#include "core/farm_errors.h"
#include "server/jobs/job_table.h"
#include "server/store/durable_store.h"
#include "server/store/evictor.h"
#include "server/workers/worker_roster.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

NewResult small_result(const std::string& content) {
  return {Hash::of("task of " + content), {Hash::of(content), {"atlas:7", "avx2"}, 3}, content};
}

TEST(DurableStore, KeepsAResultWithItsWorkerAndCpuClass) {
  const ScratchFolder folder;
  const NewResult result = small_result(std::string("a\0b", 3));
  DurableStore(folder.path()).commit({&result, 1});

  DurableStore store(folder.path());
  const StoredResult stored = store.find_result(result.task).value_or(StoredResult());
  EXPECT_EQ(stored.maker, (Maker{"atlas:7", "avx2"}));
  EXPECT_EQ(stored.job, 3);
  EXPECT_EQ(*store.read_blob(stored.blob), result.content);
  EXPECT_EQ(store.blob_size(stored.blob), 3);
  EXPECT_FALSE(store.find_result(Hash::of("another task")));
}

TEST(DurableStore, NamesThatBeginAlikeStayApart) {
  const ScratchFolder folder;
  DurableStore store(folder.path());
  const NewResult result = small_result("tile");
  store.commit({&result, 1});
  Hash task = result.task;
  Hash blob = result.result.blob;
  ++task.digest.back();
  ++blob.digest.back();
  EXPECT_FALSE(store.find_result(task));
  EXPECT_FALSE(store.blob_size(blob));
}

TEST(DurableStore, ADamagedSmallBlobIsAbsentUntilStoredAgain) {
  const ScratchFolder folder;
  const NewResult result = small_result("a recognisable tile");
  DurableStore(folder.path()).commit({&result, 1});
  const auto place = static_cast<std::streamoff>(folder.read("results.db").find(result.content));
  std::fstream(folder / "results.db").seekp(place).put('A');

  DurableStore store(folder.path());
  EXPECT_EQ(store.read_blob(result.result.blob), nullptr);
  EXPECT_FALSE(store.blob_size(result.result.blob));
  store.commit({&result, 1});
  EXPECT_EQ(*store.read_blob(result.result.blob), result.content);
}

TEST(DurableStore, EvictionTakesTheOldestBlobsThatAreNotNeeded) {
  const ScratchFolder folder;
  DurableStore store(folder.path());
  std::vector<NewResult> results;
  for (char letter = 'a'; letter <= 'z'; ++letter) results.push_back(small_result(std::string(20'000, letter)));
  store.commit(results);
  store.evict(300'000, [&](const Hash& blob) { return blob == results[0].result.blob; });
  EXPECT_LE(store.bytes(), 300'000);
  EXPECT_TRUE(store.blob_size(results[0].result.blob));
  EXPECT_FALSE(store.blob_size(results[1].result.blob));
  EXPECT_TRUE(store.blob_size(results.back().result.blob));
}

TEST(Evictor, EvictsAFailedJobsBlobsLastAndPinnedOnesNever) {
  const ScratchFolder folder;
  DurableStore store(folder.path());
  StorePins pins;
  const auto content = [](char letter) { return std::string(100'000, letter); };
  const auto has = [&](char letter) {
    return std::filesystem::exists(folder / ("blobs/" + Hash::of(content(letter)).hex()));
  };
  Evictor evictor(store, 500'000, pins, [&] { return std::vector{Hash::of(content('a'))}; }, {});
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto write = [&](char letter) {
    evictor.write(100'000, lock, [&] { store.write_blob(Hash::of(content(letter)), content(letter)); });
  };
  for (char letter = 'a'; letter < 'k'; ++letter) write(letter);
  EXPECT_TRUE(has('a'));
  EXPECT_FALSE(has('b'));
  for (char letter = 'k'; letter < 'q'; ++letter) {
    write(letter);
    pins.results.add(Hash::of(content(letter)), 100'000);
  }
  EXPECT_FALSE(has('a'));
  EXPECT_TRUE(has('k'));
}

TEST(Evictor, AJobsInputsMayPassTheCapButLargeOnesWaitForThoseOfOtherJobs) {
  const ScratchFolder folder;
  DurableStore store(folder.path());
  StorePins pins;
  Evictor evictor(store, 1000, pins, {}, {});
  const auto upload = [&](const char* content, int64_t bytes) {
    evictor.shield_inputs(std::vector{Hash::of(content)});
    evictor.shield_upload(Hash::of(content), bytes);
    evictor.unshield(Hash::of(content));
    pins.inputs.add(Hash::of(content), bytes);
  };
  EXPECT_NO_THROW(upload("huge", 5000));
  EXPECT_THROW(upload("large", 500), DiskFull);
  EXPECT_NO_THROW(upload("small", 10));
  pins.inputs.remove(Hash::of("huge"));
  EXPECT_NO_THROW(upload("large", 500));
}

TEST(Evictor, AnUploadThatWaitsHalfWayStopsNoSmallOne) {
  const ScratchFolder folder;
  DurableStore store(folder.path());
  StorePins pins;
  Evictor evictor(store, 1000, pins, {}, {});
  pins.inputs.add(Hash::of("queued"), 600);
  const std::vector large{Hash::of("mesh"), Hash::of("map")};
  evictor.shield_inputs(large);
  evictor.shield_upload(large[0], 395);
  EXPECT_THROW(evictor.shield_upload(large[1], 10), DiskFull);
  // Its client submits it again.
  evictor.shield_inputs(large);
  EXPECT_THROW(evictor.shield_upload(large[1], 10), DiskFull);

  evictor.shield_inputs(std::vector{Hash::of("small")});
  EXPECT_NO_THROW(evictor.shield_upload(Hash::of("small"), 10));
}

TEST(WorkerRoster, ClonesOfOneMachineKeepTheirOwnIdsThroughARestart) {
  JobTable table("");
  const auto admit = [](WorkerRoster& roster, const char* run, bool others_connected) {
    v1::Hello hello;
    hello.set_identity("cloned");
    hello.mutable_profile()->set_run(run);
    return roster.admit(hello, [&](int64_t) { return others_connected; }).id;
  };
  WorkerRoster before(table);
  EXPECT_EQ(admit(before, "first", false), 1);
  EXPECT_EQ(admit(before, "second", true), 2);
  before.save();
  WorkerRoster after(table);
  EXPECT_EQ(admit(after, "second", false), 2);
  EXPECT_EQ(admit(after, "first", false), 1);
}

TEST(JobTable, NeverGivesAnIdTwice) {
  const ScratchFolder folder;
  v1::JobSpec spec;
  spec.set_key("key");
  {
    JobTable table(folder / "jobs.db");
    table.remove(table.add(spec, {}));
  }
  EXPECT_EQ(JobTable(folder / "jobs.db").add(spec, {}), 2);
}

}  // namespace
}  // namespace kiln
