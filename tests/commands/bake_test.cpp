// Bakes through the program itself, for what the terrain's own tests cannot see from inside one process.
#include <gmock/gmock.h>

#include "tests/farm_support/cluster.h"

namespace kiln {
namespace {

using testing::HasSubstr;

class WholeBake : public testing::Test {
 protected:
  Outcome bake(const std::string& output, Cluster::Words words) const {
    words.insert(words.begin(), {"bake", "job.json", "--json", "-o", output});
    return cluster_.run("home", words);
  }

  Cluster cluster_{Cluster::kiln_program()};
};

TEST_F(WholeBake, AMapThatIsResampledUnequallyOnItsTwoAxesIsTheSameInTilesAsWhole) {
  cluster_.folder().write("job.json", R"({"kind": "terrain", "size": [600, 140], "extent": 3000,
      "nodes": {"hills": {"type": "fbm", "amplitude": 100}, "soft": {"type": "blur", "input": "hills", "radius": 150}},
      "outputs": [{"node": "soft", "file": "height.exr"}]})");
  ASSERT_EQ(bake("whole", {"--tile", "1000"}).status, 0);
  ASSERT_EQ(bake("tiled", {"--tile", "50"}).status, 0);
  EXPECT_TRUE(cluster_.folder().read("tiled/height.exr") == cluster_.folder().read("whole/height.exr"));
}

TEST_F(WholeBake, AnEngineGetsASizeThatItTakesInAPreviewButAJobsOwnSizeIsRefused) {
  cluster_.folder().write("job.json", R"({"kind": "terrain", "size": 513, "nodes": {"hills": {"type": "fbm"}},
      "outputs": [{"node": "hills", "file": "height.r16"}, {"node": "hills", "preset": "unreal"}]})");
  const Outcome written = bake("written", {});
  EXPECT_EQ(written.status, 2);
  EXPECT_THAT(written.errors, HasSubstr("Unreal cannot take a size of 513 x 513"));

  const Outcome preview = bake("preview", {"--size", "513"});
  ASSERT_EQ(preview.status, 0) << preview.errors;
  EXPECT_THAT(preview.errors, HasSubstr("its files are 505 x 505"));
  EXPECT_EQ(cluster_.folder().read("preview/height.r16").size(), 513 * 513 * 2);
  // The width and the height in a PNG's header.
  EXPECT_EQ(cluster_.folder().read("preview/unreal/height.png").substr(16, 8), std::string("\0\0\1\xf9\0\0\1\xf9", 8));
}

// The first map alone is more than the cheap tiles that are always saved, and the light is worked out after it.
TEST_F(WholeBake, CostlyTilesAreCachedEvenWhereTheCheapOnesBeforeThemAreNot) {
  cluster_.folder().write("job.json", R"({"kind": "terrain", "size": 4500, "extent": 8000,
      "nodes": {"hills": {"type": "gradient", "amplitude": 900},
                "light": {"type": "occlusion", "input": "hills", "distance": 10}},
      "outputs": [{"node": "light", "file": "light.r16"}]})");
  ASSERT_EQ(bake("first", {}).status, 0);
  int64_t cached = 0;
  for (const Value& stage : Value::parse(bake("second", {}).output)["stages"].items()) {
    if (stage["kernel"] != "terrain.occlusion") continue;
    EXPECT_EQ(stage["ran"], 0);
    cached += stage["cached"].integer();
  }
  EXPECT_EQ(cached, 9 * 9);
  EXPECT_TRUE(cluster_.folder().read("first/light.r16") == cluster_.folder().read("second/light.r16"));
}

}  // namespace
}  // namespace kiln
