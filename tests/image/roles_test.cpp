#include <gtest/gtest.h>

#include "core/check.h"
#include "import/pictures.h"
#include "shaders/families.h"
#include "tests/image/picture_files.h"
#include "tests/support/memory_blobs.h"
#include "tests/support/scratch_folder.h"

namespace kiln {
namespace {

class StoredMaterial : public testing::Test {
 protected:
  Value store_with_every_map(const std::string& file) {
    const Value ticket = pictures_.add_file(folder_ / file);
    const Value written =
        Value::object({{"type", "pbr"}, {"color", ticket}, {"roughness", ticket}, {"normal_map", ticket}});
    return pictures_.store(std::array{check_variant(material_family, written)}, blobs_, assets_).front();
  }

  glm::vec4 texel_of(const Value& texture) { return stored_texel(*blobs_.get(Hash::from_hex(texture["file"].text()))); }

  ScratchFolder folder_;
  ImportLog log_;
  Pictures pictures_{log_};
  MemoryBlobs blobs_;
  std::set<Hash> assets_;
};

TEST_F(StoredMaterial, ConvertsAPictureOnlyWhereItIsAColour) {
  folder_.write("linear.png", flat_png({51}, png_chunk("gAMA", big_endian_words({100000}))));
  const Value material = store_with_every_map("linear.png");
  EXPECT_NEAR(texel_of(material["color"]).r, 0.4845, 1e-3);
  EXPECT_FLOAT_EQ(texel_of(material["roughness"]).r, 0.2F);
  EXPECT_FLOAT_EQ(texel_of(material["normal_map"]).r, 0.2F);
}

TEST_F(StoredMaterial, HoldsOnlyTheUdimTilesThatExist) {
  folder_.write("a.1001.png", flat_png({1}));
  folder_.write("a.9990.png", flat_png({2}));
  for (const char* other : {"a.1000.png", "a.101.png", "a.10011.png", "a.1002.png.bak"}) folder_.write(other, "");
  const Value material = store_with_every_map("a.<UDIM>.png");
  const std::vector<Value> tiles = material["color"]["tiles"].items();
  ASSERT_EQ(tiles.size(), 2);
  EXPECT_EQ(tiles[1]["square"].dump(), "[9,898]");
  EXPECT_TRUE(is_near(texel_of(material["normal_map"]), {0.5F, 0.5F, 1, 1}));
  // The two tiles, and a texel each for black and for a flat normal.
  EXPECT_EQ(assets_.size(), 4);
}

}  // namespace
}  // namespace kiln
