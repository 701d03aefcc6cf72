#include "storage/local_cache.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "storage/blob_memory.h"
#include "storage/quick_name.h"
#include "tests/support/process.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

using Hold = LocalCache::Hold;

std::string content_of(int number) { return std::to_string(number) + std::string(10'000, ' '); }
Hash name_of(int number) { return Hash::of(content_of(number)); }

void fill(LocalCache& cache, int first, int end) {
  for (int number = first; number < end; ++number) cache.write(name_of(number), content_of(number));
}

int count_kept(const ScratchFolder& folder, int first, int end) {
  int kept = 0;
  for (int number = first; number < end; ++number) {
    kept += std::filesystem::exists(folder / ("blobs/" + name_of(number).hex())) ? 1 : 0;
  }
  return kept;
}

TEST(LocalCache, ADamagedBlobIsAbsentAndWritingItAgainMendsIt) {
  const ScratchFolder folder;
  LocalCache cache(folder.path(), 1'000'000, Hold::kNothing);
  folder.write("blobs/" + name_of(1).hex(), "rot");
  folder.write("blobs/" + name_of(2).hex(), "rot");
  EXPECT_EQ(cache.read(name_of(1)), nullptr);
  fill(cache, 2, 3);
  EXPECT_EQ(*cache.read(name_of(2)), content_of(2));
  folder.write("blobs/" + name_of(2).hex(), content_of(3));
  EXPECT_EQ(cache.read(name_of(2)), nullptr);
}

TEST(LocalCache, StaysUnderItsCapOverManyShortRuns) {
  const ScratchFolder folder;
  for (int run = 0; run < 100; ++run) {
    LocalCache cache(folder.path(), 400'000, Hold::kEverythingUsed);
    fill(cache, run, run + 1);
    cache.record_result(Hash::of(std::to_string(run)), name_of(run));
  }
  const int kept = count_kept(folder, 0, 100);
  EXPECT_LE(kept, 40);
  EXPECT_GE(kept, 30);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "results"), {}), kept);
}

TEST(LocalCache, KeepsWhatARunningProcessUsesUntilItEnds) {
  const ScratchFolder folder;
  {
    LocalCache render(folder.path(), 100'000, Hold::kEverythingUsed);
    fill(render, 0, 30);
    LocalCache other(folder.path(), 100'000, Hold::kNothing);
    fill(other, 30, 60);
    EXPECT_EQ(count_kept(folder, 0, 30), 30);
  }
  EXPECT_LE(count_kept(folder, 0, 60), 10);
}

// Files are stamped by a clock that ticks only every few milliseconds.
void await_next_stamp(const ScratchFolder& folder) {
  const auto stamp = [&] { return std::filesystem::last_write_time(folder.write("stamp", "x")); };
  wait_until("the clock ticks", [&, before = stamp()] { return stamp() > before; });
}

TEST(LocalCache, ALongJobHoldsOnlyWhatItStillNeedsEvenBesideAnotherProcess) {
  const ScratchFolder folder;
  LocalCache other(folder.path(), 1'000'000, Hold::kEverythingUsed);
  fill(other, 100, 102);
  LocalCache cache(folder.path(), 100'000, Hold::kEverythingUsed);
  cache.narrow_hold([] { return std::vector{name_of(0), name_of(1)}; });
  cache.await_record(name_of(2));
  fill(cache, 0, 30);
  await_next_stamp(folder);
  fill(cache, 30, 31);
  EXPECT_EQ(count_kept(folder, 100, 102), 2);
  EXPECT_EQ(count_kept(folder, 0, 3), 3);
  EXPECT_LE(count_kept(folder, 0, 102), 10);
}

TEST(LocalCache, AClientThatOnlyWaitsHoldsNothingThatAWorkerWrites) {
  const ScratchFolder folder;
  const LocalCache client(folder.path(), 100'000, Hold::kEverythingUsed);
  client.release_hold();
  LocalCache worker(folder.path(), 100'000, Hold::kNothing);
  fill(worker, 0, 30);
  EXPECT_LE(count_kept(folder, 0, 30), 10);
}

TEST(LocalCache, OneFromANewerKilnIsRefusedUntouched) {
  const ScratchFolder folder;
  folder.write("blobs/format", "2\n");
  EXPECT_THROW(LocalCache(folder.path(), 1, Hold::kEverythingUsed), Error);
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(folder.path()), {}), 2);
}

TEST(BlobMemory, SharesABlobThatIsTooLargeForAsLongAsItIsInUse) {
  BlobMemory memory(100);
  Blob blob = memory.find_or_load(name_of(1), [] { return std::make_shared<std::string>(content_of(1)); });
  EXPECT_EQ(memory.find(name_of(1)), blob);
  blob.reset();
  EXPECT_FALSE(memory.find(name_of(1)));
}

TEST(BlobMemory, LetsTheLeastRecentlyUsedGo) {
  BlobMemory memory(25'000);
  const auto keep = [&](int number) {
    memory.keep(name_of(number), std::make_shared<std::string>(content_of(number)));
  };
  keep(1);
  keep(2);
  memory.find(name_of(1));
  keep(3);
  EXPECT_TRUE(memory.find(name_of(1)));
  EXPECT_FALSE(memory.find(name_of(2)));
  EXPECT_TRUE(memory.find(name_of(3)));
}

class FleetingTiles : public testing::Test {
 protected:
  static constexpr int kTileBytes = 1 << 20;

  FleetingTiles() { cache_.keep_briefly(Hash(), std::make_shared<std::string>(FleetingBlobs::kAlwaysSaved, ' ')); }

  Hash keep(char letter) {
    const Blob blob = std::make_shared<std::string>(kTileBytes, letter);
    cache_.keep_briefly(Hash::of(*blob), blob);
    return Hash::of(*blob);
  }
  bool is_saved(const Hash& name) const { return std::filesystem::exists(folder_ / ("blobs/" + name.hex())); }

  ScratchFolder folder_;
  LocalCache cache_{folder_.path(), 1'000'000'000, Hold::kEverythingUsed, int64_t{2} * kTileBytes};
};

TEST_F(FleetingTiles, StayOffTheDiskAfterTheFirstFewAndAreNotOfferedToTheNextRun) {
  EXPECT_TRUE(is_saved(Hash()));
  const Hash tile = keep('a');
  cache_.record_result(name_of(1), tile);
  EXPECT_FALSE(is_saved(tile));
  EXPECT_EQ(cache_.size(tile), kTileBytes);
  EXPECT_EQ(*cache_.read(tile), std::string(kTileBytes, 'a'));
  EXPECT_EQ(cache_.result_of(name_of(1)), std::nullopt);
}

TEST(FleetingBlobs, ThatNoLaterRunCouldUseAreHeldFromTheFirst) {
  int saved = 0;
  FleetingBlobs blobs(1'000'000, [&](const Hash&, std::string_view) { ++saved; });
  blobs.offer(name_of(1), std::make_shared<std::string>(content_of(1)), FleetingBlobs::Use::kThisRunOnly);
  EXPECT_EQ(saved, 0);
  EXPECT_EQ(*blobs.find(name_of(1)), content_of(1));
}

TEST_F(FleetingTiles, AllGoToTheDiskOnceTheyOutgrowTheirMemory) {
  const Hash first = keep('a');
  const Hash second = keep('b');
  keep('b');
  EXPECT_FALSE(is_saved(first));
  const std::weak_ptr<const std::string> held = cache_.read(first);
  for (const Hash& tile : {keep('c'), keep('d'), first, second}) EXPECT_TRUE(is_saved(tile));
  EXPECT_TRUE(held.expired());
  EXPECT_EQ(*cache_.read(first), std::string(kTileBytes, 'a'));
}

// The example in section 2.5.2 of RFC 8439, before the second half of its key is added.
TEST(QuickName, IsThePoly1305TagAndThenTheKey) {
  const std::string key = "85d6be7857556d337f4452fe42d506a8";
  EXPECT_EQ(quick_name(Hash::from_hex(key + key), "Cryptographic Forum Research Group").hex(),
            "a7039d36354384c8776c94ffcab7318d" + key);
}

TEST(QuickName, IsTheSameForEveryRunInOneCacheAndIsCheckedLikeAnyOther) {
  const ScratchFolder folder;
  const auto open = [&](const char* name) { return LocalCache(folder / name, 1'000'000, Hold::kNothing); };
  const Hash name = open("first").name_quickly(content_of(1));
  EXPECT_EQ(open("first").name_quickly(content_of(1)), name);
  EXPECT_NE(open("first").name_quickly(content_of(2)), name);
  EXPECT_NE(open("second").name_quickly(content_of(1)), name);

  open("first").write(name, content_of(1));
  EXPECT_NE(open("first").read(name), nullptr);
  EXPECT_EQ(BlobFolder(folder / "first/blobs", Durability::kSurvivesPowerLoss).read(name), nullptr);
  open("first").write(name, content_of(2));
  EXPECT_EQ(open("first").read(name), nullptr);
}

}  // namespace
}  // namespace kiln
