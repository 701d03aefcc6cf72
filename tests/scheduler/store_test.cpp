#include <gtest/gtest.h>

#include <fstream>

#include "core/farm_errors.h"
#include "server/jobs/job_table.h"
#include "server/store/cache_store.h"
#include "server/store/durable_store.h"
#include "server/store/evictor.h"
#include "server/workers/worker_roster.h"
#include "storage/memory_store.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

NewResult small_result(const std::string& content) {
  return {Hash::of("task of " + content), {Hash::of(content), {"atlas:7", "avx2"}, 3}, content};
}

Hash put(ResultStore& store, const std::string& content) {
  store.blobs().write(Hash::of(content), BlobStream(std::make_shared<std::string>(content)));
  return Hash::of(content);
}

TEST(DurableStore, KeepsAResultWithItsWorkerAndCpuClass) {
  const ScratchFolder folder;
  const NewResult result = small_result(std::string("a\0b", 3));
  DurableStore(folder.path()).commit({&result, 1});

  DurableStore store(folder.path());
  const StoredResult stored = store.find_result(result.task).value_or(StoredResult());
  EXPECT_EQ(stored.maker, (Maker{"atlas:7", "avx2"}));
  EXPECT_EQ(stored.job, 3);
  EXPECT_EQ(*store.blobs().read_whole(stored.blob), result.content);
  EXPECT_EQ(store.blobs().size(stored.blob), 3);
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
  EXPECT_FALSE(store.blobs().size(blob));
}

TEST(DurableStore, ADamagedSmallBlobIsAbsentUntilStoredAgain) {
  const ScratchFolder folder;
  const NewResult result = small_result("a recognisable tile");
  DurableStore(folder.path()).commit({&result, 1});
  const auto place = static_cast<std::streamoff>(folder.read("results.db").find(result.content));
  std::fstream(folder / "results.db").seekp(place).put('A');

  DurableStore store(folder.path());
  EXPECT_EQ(store.blobs().read_whole(result.result.blob), nullptr);
  EXPECT_FALSE(store.blobs().size(result.result.blob));
  store.commit({&result, 1});
  EXPECT_EQ(*store.blobs().read_whole(result.result.blob), result.content);
}

TEST(DurableStore, EvictionTakesTheOldestBlobsThatAreNotNeeded) {
  const ScratchFolder folder;
  DurableStore store(folder.path());
  std::vector<NewResult> results;
  for (char letter = 'a'; letter <= 'z'; ++letter) results.push_back(small_result(std::string(20'000, letter)));
  store.commit(results);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  store.evict(300'000, [&](const Hash& blob) { return blob == results[0].result.blob; }, lock);
  EXPECT_LE(store.bytes(), 300'000);
  EXPECT_TRUE(store.blobs().size(results[0].result.blob));
  EXPECT_FALSE(store.blobs().size(results[1].result.blob));
  EXPECT_TRUE(store.blobs().size(results.back().result.blob));
}

class Packs : public testing::Test {
 protected:
  Packs() {
    for (int index = 0; index < 400; ++index)
      results_.push_back(small_result(std::to_string(index) + std::string(10'000, 'p')));
    DurableStore(folder_.path()).commit(results_);
  }

  int64_t files() const { return std::distance(std::filesystem::directory_iterator(folder_ / "packs"), {}); }
  bool has(DurableStore& store, int index) const {
    const Blob blob = store.blobs().read_whole(results_[index].result.blob);
    return blob && *blob == results_[index].content;
  }

  ScratchFolder folder_;
  std::vector<NewResult> results_;
};

TEST_F(Packs, ALargeBatchIsWrittenOnceAndReadBackWhole) {
  folder_.write("packs/left by a kill", "x");
  DurableStore store(folder_.path());
  EXPECT_EQ(files(), 1);
  EXPECT_LT(std::filesystem::file_size(folder_ / "results.db"), 200'000);
  EXPECT_NEAR(store.bytes(), 4'100'000, 100'000);
  for (int index = 0; index < 400; ++index) ASSERT_TRUE(has(store, index)) << index;
  EXPECT_EQ(store.blobs().size(results_[7].result.blob), 10'001);
}

TEST_F(Packs, AFewNeededBlobsOutliveTheirPack) {
  {
    DurableStore store(folder_.path());
    std::mutex mutex;
    std::unique_lock lock(mutex);
    const auto is_needed = [&](const Hash& blob) {
      return blob == results_[3].result.blob || blob == results_[399].result.blob;
    };
    store.evict(0, is_needed, lock);
    EXPECT_LT(store.bytes(), 200'000);
  }
  EXPECT_EQ(files(), 0);
  DurableStore store(folder_.path());
  for (int index = 0; index < 400; ++index) ASSERT_EQ(has(store, index), index == 3 || index == 399) << index;
}

TEST_F(Packs, TheBlobsOfOneThatIsLostCountAsAbsentOnceRead) {
  std::filesystem::remove_all(folder_ / "packs");
  DurableStore store(folder_.path());
  EXPECT_FALSE(has(store, 5));
  EXPECT_FALSE(store.blobs().size(results_[5].result.blob));
  store.commit(results_);
  EXPECT_TRUE(has(store, 5));
}

struct WatchedStore : MemoryStore {
  std::vector<BlobInfo> list() override {
    ++listings;
    return MemoryStore::list();
  }
  void remove(const Hash& name) override {
    before_removal(name);
    MemoryStore::remove(name);
  }

  int listings = 0;
  std::function<void(const Hash&)> before_removal;
};

TEST(Evictor, ListsAnyStoreOnceAndDeletesOutsideTheLockWhatAlreadyCountsAsAbsent) {
  const ScratchFolder folder;
  auto owned = std::make_unique<WatchedStore>();
  WatchedStore& large = *owned;
  DurableStore store(folder.path(), std::move(owned));
  const StorePins pins;
  Evictor evictor(store, 500'000, pins, [](const Hash&) { return false; }, {});
  std::mutex mutex;
  std::unique_lock lock(mutex);
  int removals = 0;
  large.before_removal = [&](const Hash& name) {
    ++removals;
    EXPECT_FALSE(lock.owns_lock());
    EXPECT_FALSE(store.blobs().size(name));
  };
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    evictor.write(100'000, lock, [&] { put(store, std::string(100'000, letter)); });
  }
  EXPECT_EQ(large.listings, 1);
  EXPECT_EQ(removals, 22);
  EXPECT_EQ(store.blobs().list().size(), 4);
}

TEST(DurableStore, CountsTheBlobsThatItFindsAndClearsAwayUnfinishedUploads) {
  const ScratchFolder folder;
  const Hash name = [&] {
    DurableStore first(folder.path());
    return put(first, std::string(100'000, 'a'));
  }();
  const std::filesystem::path partial = folder.write("blobs/.partial-0123", "half");
  const std::filesystem::path stray = folder.write("blobs/notes.txt", std::string(500'000, 'n'));
  DurableStore store(folder.path());
  EXPECT_EQ(store.blobs().size(name), 100'000);
  EXPECT_NEAR(store.bytes(), 125'000, 25'000);
  EXPECT_FALSE(exists(partial));
  EXPECT_TRUE(exists(stray));
}

TEST(CacheStore, SharesResultsWithAnotherCommandAndForgetsTheOldest) {
  const ScratchFolder folder;
  MemoryStore blobs;
  CacheStore first(blobs, folder.path(), 1000);
  CacheStore second(blobs, folder.path(), 1000);
  std::vector<NewResult> results(5000);
  for (int number = 0; NewResult& result : results) result = small_result(std::to_string(number++));
  first.commit(results);
  const StoredResult found = second.find_result(results.back().task).value_or(StoredResult());
  EXPECT_EQ(found.blob, results.back().result.blob);
  EXPECT_EQ(found.job, 0);
  EXPECT_FALSE(second.find_result(results.front().task));
}

TEST(Evictor, EvictsAFailedJobsBlobsLastAndPinnedOnesNever) {
  const ScratchFolder folder;
  DurableStore store(folder.path());
  StorePins pins;
  const auto content = [](char letter) { return std::string(100'000, letter); };
  const auto has = [&](char letter) {
    return std::filesystem::exists(folder / ("blobs/" + Hash::of(content(letter)).hex()));
  };
  Evictor evictor(store, 500'000, pins, [&](const Hash& blob) { return blob == Hash::of(content('a')); }, {});
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto write = [&](char letter) { evictor.write(100'000, lock, [&] { put(store, content(letter)); }); };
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

// Something happens once, while an eviction has released the lock.
class InterruptedEviction : public testing::Test {
 protected:
  struct Store : DurableStore {
    using DurableStore::DurableStore;
    int64_t evict(int64_t bytes, const IsNeeded& is_needed, std::unique_lock<std::mutex>& lock) override {
      const int64_t freed = DurableStore::evict(bytes, is_needed, lock);
      std::exchange(meanwhile, [] {})();
      return freed;
    }
    std::function<void()> meanwhile = [] {};
  };

  static std::string content(char letter) { return std::string(100'000, letter); }  // NOLINT(*-braced-init-list)
  void write(std::string_view letters) {
    for (const char letter : letters) {
      evictor_.write(100'000, lock_, [&] { put(store_, content(letter)); });
      pins_.results.add(Hash::of(content(letter)), 100'000);
    }
  }
  void unpin(std::string_view letters) {
    for (const char letter : letters) pins_.results.remove(Hash::of(content(letter)));
  }

  ScratchFolder folder_;
  Store store_{folder_.path()};
  StorePins pins_;
  Evictor evictor_{store_, 500'000, pins_, [](const Hash&) { return false; }, {}};
  std::mutex mutex_;
  std::unique_lock<std::mutex> lock_{mutex_};
};

TEST_F(InterruptedEviction, WhatIsUnpinnedDuringAFruitlessOneGoesInTheNext) {
  write("abcd");
  store_.meanwhile = [&] { unpin("abcd"); };
  write("ef");
  EXPECT_LE(store_.bytes(), 500'000);
}

TEST_F(InterruptedEviction, AWriteThatLandsDuringOneDoesNotMakeItSeemFruitless) {
  write("abcd");
  unpin("abcd");
  store_.meanwhile = [&] { put(store_, content('z')); };
  write("ef");
  EXPECT_LE(store_.bytes(), 500'000);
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
