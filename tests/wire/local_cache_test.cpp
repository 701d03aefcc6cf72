#include "storage/local_cache.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "tests/support/process.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

using Hold = LocalCache::Hold;
using Save = LocalCache::Save;

std::string content_of(int number) { return std::to_string(number) + std::string(10'000, ' '); }
Hash name_of(int number) { return Hash::of(content_of(number)); }

void fill(LocalCache& cache, int first, int end, Save save = Save::kNow) {
  for (int number = first; number < end; ++number)
    cache.keep(name_of(number), std::make_shared<std::string>(content_of(number)), save);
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
  EXPECT_EQ(cache.find(name_of(1)), nullptr);
  fill(cache, 2, 3);
  EXPECT_EQ(*cache.find(name_of(2)), content_of(2));
  folder.write("blobs/" + name_of(2).hex(), content_of(3));
  EXPECT_EQ(cache.find(name_of(2)), nullptr);
}

TEST(LocalCache, StaysUnderItsCapOverManyShortRuns) {
  const ScratchFolder folder;
  for (int run = 0; run < 100; ++run) {
    LocalCache cache(folder.path(), 400'000, Hold::kEverythingUsed);
    fill(cache, run, run + 1);
  }
  const int kept = count_kept(folder, 0, 100);
  EXPECT_LE(kept, 40);
  EXPECT_GE(kept, 30);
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
  cache.narrow_hold([] { return std::vector{name_of(0), name_of(1), name_of(2)}; });
  fill(cache, 0, 30);
  await_next_stamp(folder);
  fill(cache, 30, 31);
  EXPECT_EQ(count_kept(folder, 100, 102), 2);
  EXPECT_EQ(count_kept(folder, 0, 3), 3);
  EXPECT_LE(count_kept(folder, 0, 102), 10);
}

TEST(LocalCache, AClientThatOnlyWaitsHoldsNothingThatAWorkerWrites) {
  const ScratchFolder folder;
  LocalCache client(folder.path(), 100'000, Hold::kEverythingUsed);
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

TEST(LocalCache, TwoLongLivedProcessesKeepOneCapBetweenThem) {
  const ScratchFolder folder;
  LocalCache first(folder.path(), 400'000, Hold::kNothing);
  LocalCache second(folder.path(), 400'000, Hold::kNothing);
  for (int number = 0; number < 150; ++number) {
    fill(number % 3 == 0 ? first : second, number, number + 1);
    ASSERT_LE(count_kept(folder, 0, number + 1), 40);
  }
  EXPECT_GE(count_kept(folder, 0, 150), 30);
}

TEST(LocalCache, SparesABlobThatAnotherProcessHasUsedSinceItWasIndexed) {
  const ScratchFolder folder;
  LocalCache cache(folder.path(), 100'000, Hold::kNothing);
  fill(cache, 0, 9);
  await_next_stamp(folder);
  await_next_stamp(folder);
  LocalCache(folder.path(), 100'000, Hold::kNothing).find(name_of(0));
  fill(cache, 9, 12);
  EXPECT_EQ(count_kept(folder, 0, 1), 1);
  EXPECT_EQ(count_kept(folder, 1, 2), 0);
}

TEST(LocalCache, OneFromTheLastReleaseLosesItsLinksAndItsTilesCountTowardsTheCap) {
  const ScratchFolder folder;
  folder.write("blobs/format", "1\n");
  folder.write("written", "0");
  std::filesystem::create_directory(folder / "results");
  std::filesystem::create_symlink(Hash().hex(), folder / "key");
  for (int number = 0; number < 20; ++number) {
    folder.write("blobs/" + name_of(number).hex(), content_of(-1));
    std::filesystem::create_symlink("../blobs/" + name_of(number).hex(), folder / "results" / name_of(number).hex());
  }
  await_next_stamp(folder);
  LocalCache cache(folder.path(), 100'000, Hold::kNothing);
  fill(cache, 20, 25);
  EXPECT_TRUE(std::filesystem::is_empty(folder / "results"));
  EXPECT_FALSE(std::filesystem::is_symlink(folder / "key"));
  EXPECT_EQ(count_kept(folder, 20, 25), 5);
  EXPECT_LE(count_kept(folder, 0, 25), 10);
}

// It has room for two blobs.
class CacheMemory : public testing::Test {
 protected:
  ScratchFolder folder_;
  LocalCache cache_{folder_.path(), 1'000'000'000, Hold::kEverythingUsed, 25'000};
};

TEST_F(CacheMemory, SharesABlobThatIsTooLargeForAsLongAsItIsInUse) {
  Blob blob = std::make_shared<std::string>(30'000, 'a');
  const Hash name = Hash::of(*blob);
  cache_.keep(name, blob, Save::kNever);
  EXPECT_EQ(cache_.find(name), blob);
  blob.reset();
  EXPECT_FALSE(cache_.find(name));
}

TEST_F(CacheMemory, LetsTheLeastRecentlyUsedGo) {
  fill(cache_, 1, 3, Save::kNever);
  cache_.find(name_of(1));
  fill(cache_, 3, 4, Save::kNever);
  EXPECT_TRUE(cache_.find(name_of(1)));
  EXPECT_FALSE(cache_.find(name_of(2)));
  EXPECT_TRUE(cache_.find(name_of(3)));
}

TEST_F(CacheMemory, KeepsCheapBlobsOffTheDiskAfterTheFirstFew) {
  fill(cache_, 0, 1, Save::kCheap);
  EXPECT_EQ(count_kept(folder_, 0, 1), 1);
  cache_.keep(Hash(), std::make_shared<std::string>(LocalCache::kCheapBytes, ' '), Save::kCheap);
  fill(cache_, 1, 2, Save::kCheap);
  EXPECT_EQ(count_kept(folder_, 1, 2), 0);
  EXPECT_EQ(cache_.size(name_of(1)), content_of(1).size());
  EXPECT_EQ(*cache_.read_whole(name_of(1)), content_of(1));
}

TEST_F(CacheMemory, SavesWhatItHasNoRoomFor) {
  fill(cache_, 0, 5, Save::kIfMemoryIsShort);
  EXPECT_EQ(count_kept(folder_, 0, 3), 3);
  EXPECT_EQ(count_kept(folder_, 3, 5), 0);
  for (int number = 0; number < 5; ++number) EXPECT_EQ(*cache_.find(name_of(number)), content_of(number));
}

TEST(LocalCache, NeverSavesACheapBlobThatIsNoLongerNeeded) {
  const ScratchFolder folder;
  LocalCache cache(folder.path(), 1'000'000'000, Hold::kEverythingUsed, 100'000);
  cache.narrow_hold([] { return std::vector{name_of(0)}; });
  fill(cache, 0, 50, Save::kIfMemoryIsShort);
  EXPECT_EQ(count_kept(folder, 0, 50), 0);
  EXPECT_EQ(*cache.find(name_of(0)), content_of(0));
  EXPECT_FALSE(cache.size(name_of(1)));
}

}  // namespace
}  // namespace kiln
