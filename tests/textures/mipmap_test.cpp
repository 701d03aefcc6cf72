#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <glm/vec4.hpp>

#include "core/error.h"
#include "image_io/node_texture.h"
#include "shaders/support/tile_cache.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

// Red and green are each texel's own place in the picture, and blue is 1 in every other column.
NodeBitmap ramps(Size size) {
  NodeBitmap texture{Bitmap::allocate(size, TexelFormat::kRgbaFloat)};
  auto* texel = static_cast<glm::vec4*>(Bitmap::texels_of(texture.bitmap));
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) *texel++ = {(x + 0.5) / size.width, (y + 0.5) / size.height, x % 2, 1};
  }
  return texture;
}

RC_GTEST_PROP(Mipmap, ItsSmallestLevelKeepsThePicturesPlaceAndMeanAtAnySize, ()) {
  const Size size{*rc::gen::resize(100, rc::gen::inRange(129, 600)), *rc::gen::inRange(1, 200)};
  MemoryBlobs blobs;
  const MipmapIndex index = MipmapIndex::decode(store_mipmap(ramps(size), blobs).encode());
  const Size last = index.levels().back().grid;
  std::vector<glm::vec4> texels(last.area());
  const std::string rows = blobs.get(index.tiles.back())->substr(MipmapIndex::kTileHeader.size());
  RC_ASSERT(rows.size() == texels.size() * sizeof(glm::vec4));
  std::memcpy(texels.data(), rows.data(), rows.size());
  double blue = 0;
  for (int i = 0; i < last.area(); ++i) {
    const int row = i / last.width;
    RC_ASSERT(std::abs(texels[i].r * last.width - (i % last.width + 0.5)) < 0.05);
    RC_ASSERT(std::abs(texels[i].g * last.height - (row + 0.5)) < 0.1);
    blue += texels[i].b;
  }
  const int lit_columns = size.width / 2;
  RC_ASSERT(std::abs(blue / last.area() - static_cast<double>(lit_columns) / size.width) < 1e-5);
}

TEST(Mipmap, ADamagedIndexIsRefused) {
  MemoryBlobs blobs;
  const std::string whole = store_mipmap(ramps({200, 200}), blobs).encode();
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THROW(MipmapIndex::decode(whole.substr(0, length)), Error);
  }
  for (const size_t at : {0, 5, 7, 11, 12})
    EXPECT_THROW(MipmapIndex::decode(std::string(whole).replace(at, 1, "\x7f")), Error);
}

class Tiles : public testing::Test {
 protected:
  // Every tile has the same blob, which is all that the cache looks at.
  std::shared_ptr<TileCache::Table> table_of(int side) {
    MipmapIndex index{{side, side}};
    const Hash name = blobs_.put(*tile_);
    for (const Tiling& level : index.levels()) index.tiles.insert(index.tiles.end(), level.count(), name);
    return cache_->table(Hash::of(index.encode()), index.encode());
  }

  Blob tile_ = std::make_shared<const std::string>(std::string(MipmapIndex::kTileHeader) +
                                                   std::string(MipmapIndex::kTileBytes, 'x'));
  MemoryBlobs blobs_;
  std::shared_ptr<TileCache> cache_ = std::make_shared<TileCache>(0);
};

TEST_F(Tiles, AFullCacheEvictsWhatIsNoLongerRead) {
  const std::shared_ptr<TileCache::Table> table = table_of(16384);
  int fetches_of_first = 0;
  for (int tile = 1; cache_->evictions() < 500; ++tile) {
    ASSERT_TRUE(cache_->load(table, tile, [&] { return tile_; }));
    ASSERT_TRUE(cache_->load(table, 0, [&] {
      ++fetches_of_first;
      return tile_;
    }));
  }
  // The hand's first turn hides every tile, and so may take any.
  EXPECT_LE(fetches_of_first, 2);
  EXPECT_LT(table->slots()[1], 0);
}

TEST_F(Tiles, ACancelledTaskDoesNotFailAnotherOnTheSameScene) {
  struct Cancelled : BlobSource {
    Blob get(const Hash& /*name*/) override { throw Error("cancelled"); }
  } cancelled;
  const std::shared_ptr<TileCache::Table> table = table_of(512);
  TileLoader loader(cache_);
  EXPECT_TRUE(loader.reading_from(blobs_, [&] {
    bool loaded = false;
    EXPECT_THROW(loader.reading_from(cancelled, [&] { return loaded = loader.load(table, 0); }), Error);
    return loaded;
  }));
  EXPECT_GE(table->slots()[0], 0);
}

TEST_F(Tiles, ATileOfTheWrongSizeIsRefused) {
  const std::shared_ptr<TileCache::Table> table = table_of(300);
  TileLoader loader(cache_);
  EXPECT_THROW(loader.reading_from(blobs_, [&] { return loader.load(table, 1); }), InputError);
}

}  // namespace
}  // namespace kiln
