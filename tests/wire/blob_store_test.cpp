// What every implementation of BlobStore must do, and the index that evicts from them.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "storage/blob_index.h"
#include "storage/folder_store.h"
#include "storage/local_cache.h"
#include "storage/memory_store.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

Blob pattern(size_t length) {
  std::string content(length, ' ');
  for (size_t at = 0; at < length; ++at) content[at] = static_cast<char>(at % 251);
  return std::make_shared<const std::string>(std::move(content));
}

class EveryStore : public testing::TestWithParam<std::string> {
 protected:
  EveryStore() {
    if (GetParam() == "folder") store_ = std::make_unique<FolderStore>(folder_.path(), Durability::kSurvivesPowerLoss);
    if (GetParam() == "memory") store_ = std::make_unique<MemoryStore>();
    if (GetParam() == "cache")
      store_ = std::make_unique<LocalCache>(folder_.path(), INT32_MAX, LocalCache::Hold::kNothing);
  }

  ScratchFolder folder_;
  std::unique_ptr<BlobStore> store_;
  Blob blob_ = pattern(400'000);
  Hash name_ = Hash::of(*blob_);
};

TEST_P(EveryStore, KeepsListsAndRemovesABlob) {
  EXPECT_FALSE(store_->read(name_, {}));
  store_->write(name_, BlobStream(blob_));
  EXPECT_EQ(store_->size(name_), 400'000);
  EXPECT_TRUE(*store_->read_whole(name_) == *blob_);
  ASSERT_EQ(store_->list().size(), 1);
  EXPECT_EQ(store_->list()[0].name, name_);
  EXPECT_EQ(store_->list()[0].size, 400'000);

  std::optional<BlobStream> open = store_->read(name_, {});
  store_->remove(name_);
  EXPECT_FALSE(store_->size(name_));
  EXPECT_TRUE(*open->read_all() == *blob_);
}

TEST_P(EveryStore, ReadsAnyRangeInPiecesOfAnySize) {
  store_->write(name_, BlobStream(blob_));
  EXPECT_TRUE(rc::check([&] {
    const auto any = rc::gen::resize(100, rc::gen::inRange<int64_t>(0, 500'000));
    const ByteRange range{*any, *any};
    const size_t most = *any + 100;
    std::optional<BlobStream> stream = store_->read(name_, range);
    std::string got;
    while (stream->left() > 0) {
      const std::string_view piece = stream->next(most);
      RC_ASSERT(piece.size() <= most);
      got += piece;
    }
    RC_ASSERT(got == blob_->substr(std::min<size_t>(range.offset, blob_->size()), range.length));
  }));
}

TEST_P(EveryStore, KeepsNothingOfAWriteThatFails) {
  EXPECT_THROW(store_->write(name_, BlobStream(pattern(399'999)).checked(name_)), DamagedBlob);
  EXPECT_THROW(store_->write(name_, BlobStream(10, [](size_t) { return std::string_view(); })), DamagedBlob);
  EXPECT_FALSE(store_->size(name_));
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder_.path())) {
    EXPECT_FALSE(file.path().filename().string().starts_with(kPartialFilePrefix));
  }
}

TEST_P(EveryStore, NeverGivesAllOfADamagedBlobAndRemovesIt) {
  for (const size_t length : {0, 399'999}) {
    store_->write(name_, BlobStream(pattern(length)));
    EXPECT_FALSE(store_->read_checked(name_, [](BlobStream& stream) {
      stream.read_all();
      ADD_FAILURE() << "it was read to its end";
    }));
    EXPECT_FALSE(store_->size(name_));
  }
}

INSTANTIATE_TEST_SUITE_P(Blobs, EveryStore, testing::Values("folder", "memory", "cache"),
                         [](const auto& test) { return test.param; });

TEST(BlobIndex, TakesTheLeastRecentlyUsedAndDoesNotAskTwiceAboutOneThatMustStay) {
  const auto blob = [](int number) {
    return BlobInfo{Hash::of(std::to_string(number)), 10, BlobInfo::Time(std::chrono::seconds(number))};
  };
  BlobIndex index({blob(4), blob(2), blob(1), blob(3), blob(5)});
  EXPECT_EQ(index.use(blob(2).name), 10);
  int asked = 0;
  const auto may_go = [&](const BlobInfo& oldest) {
    ++asked;
    return oldest.name != blob(1).name;
  };
  EXPECT_EQ(index.take_oldest(40, may_go), std::vector{blob(3).name});
  EXPECT_EQ(index.take_oldest(20, may_go), (std::vector{blob(4).name, blob(5).name}));
  EXPECT_EQ(asked, 4);
  EXPECT_EQ(index.take_oldest(0, may_go), std::vector{blob(2).name});
  EXPECT_EQ(index.bytes(), 10);
}

}  // namespace
}  // namespace kiln
