// Imports of many files, of part of them, and with added detail.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "tests/terrain/import_fixture.h"

namespace kiln {
namespace {

using testing::Contains;
using testing::HasSubstr;

class TerrainCrop : public TerrainImport {
 protected:
  // Cuts base.tif into four tiles, named tile_0.tif and so on.
  void write_tiles() const {
    bakery_.run(
        "i=0; for window in '0 0 17 12' '17 0 16 12' '0 12 17 13' '17 12 16 13'; do "
        "gdal_translate -q -srcwin $window base.tif tile_$i.tif; i=$((i + 1)); done");
  }
  static std::string cropped(std::string_view file, std::string_view crop) {
    return job(file, fmt::format(R"("crop": {{{}}},)", crop));
  }
};

TEST_F(TerrainCrop, APatternJoinsTheFilesThatMatchIt) {
  const Image base = write_base();
  write_tiles();
  EXPECT_EQ(bakery_.field(job("TILE_?.tif")), base);
  EXPECT_THAT(bakery_.refusal(job("maps/*.tif")), HasSubstr(R"(no file matches "maps/*.tif")"));
}

TEST_F(TerrainCrop, APatternMayNameFoldersAndHoldBrackets) {
  const Image base = write_base();
  write_tiles();
  bakery_.run(R"(for i in 0 1 2 3; do mkdir "set [$i]"; mv tile_$i.tif "set [$i]/dem.tif"; done; mkdir 'set [4]')");
  EXPECT_EQ(bakery_.field(job("set [?]/dem.tif")), base);
}

TEST_F(TerrainCrop, AMissingTileIsReported) {
  write_base();
  write_tiles();
  bakery_.run("rm tile_3.tif");
  EXPECT_EQ(bakery_.field(job("tile_*.tif")).at(0, 16, 24), hill(16, 24));
  EXPECT_THAT(bakery_.warnings, Contains(HasSubstr("no file covers 25% of the map")));
}

TEST_F(TerrainCrop, OfManyTilesOnlyThoseUnderTheCropAreRead) {
  // All but two are cut short.
  for (int tile = 0; tile < 300; ++tile) {
    bakery_.folder.write(fmt::format("{}.asc", tile),
                         fmt::format("ncols 2\nnrows 2\nxllcenter {}\nyllcenter 1000\ncellsize 10\n{}\n", 20 * tile,
                                     tile == 150 || tile == 151 ? fmt::format("{0} 1 {0} 2", tile) : "7"));
  }
  const Image ground = bakery_.field(cropped("*.asc", R"("easting": [3000, 3030], "northing": [1000, 1010])"));
  EXPECT_EQ(cells_of(ground), (std::vector<float>{150, 1, 151, 1, 150, 2, 151, 2}));
}

TEST_F(TerrainCrop, ASizeThatIsNoWholeNumberOfCellsIsStillExact) {
  write_base();
  const std::string text = cropped("base.tif", R"("easting": 500202, "northing": 4999888, "size": 75)");
  EXPECT_EQ(extent(text), glm::dvec2(75));
  const Image ground = bakery_.field(text);
  ASSERT_EQ(ground.rect().size(), (Size{9, 9}));
  EXPECT_NEAR(ground.at(0, 0, 0), hill(19.7 - 3.75, 10.7 - 3.75), 1e-3);
  EXPECT_NEAR(ground.at(0, 8, 8), hill(19.7 + 3.75, 10.7 + 3.75), 1e-3);
}

TEST_F(TerrainCrop, ACropAcrossTilesIsWhatGdalCutsFromTheWhole) {
  write_base();
  write_tiles();
  bakery_.run("gdal_translate -q -projwin 500100 4999950 500250 4999800 base.tif part.tif");
  const Image part = bakery_.read_with_gdal("part.tif");
  for (const char* crop :
       {R"("easting": [500105, 500245], "northing": [4999805, 4999945])",
        R"("easting": 500175, "northing": 4999875, "size": 140)", R"("center": [10, 0], "size": 140)"}) {
    EXPECT_EQ(bakery_.field(cropped("tile_*.tif", crop)), part) << crop;
    EXPECT_EQ(extent(cropped("tile_*.tif", crop)), glm::dvec2(140));
  }
  bakery_.bake(cropped("tile_*.tif", R"("center": [10, 0], "size": 140)"));
  EXPECT_EQ(bakery_.run("gdalinfo out/copy.tif | grep Origin"), bakery_.run("gdalinfo part.tif | grep Origin"));
  EXPECT_THAT(bakery_.warnings, testing::IsEmpty());
}

TEST_F(TerrainCrop, LatitudeAndLongitudeFindTheirPlaceInAProjectedFile) {
  write_base();
  std::istringstream angles(bakery_.run("echo 500205 4999895 | gdaltransform -s_srs EPSG:32632 -t_srs EPSG:4326"));
  double longitude = 0;
  double latitude = 0;
  angles >> longitude >> latitude;
  const Image ground = bakery_.field(
      cropped("base.tif", fmt::format(R"("latitude": {}, "longitude": {}, "size": [80, 40])", latitude, longitude)));
  ASSERT_EQ(ground.rect().size(), (Size{9, 5}));
  EXPECT_EQ(ground.at(0, 4, 2), hill(20, 10));
}

RC_GTEST_FIXTURE_PROP(TerrainCrop, AnyWindowOfAGridKeepsItsValues, ()) {
  const auto pick = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
  bakery_.write_grid("grid.asc", {33, 25}, hill);
  const glm::ivec2 first(pick(0, 32), pick(0, 24));
  const glm::ivec2 cells(pick(1, 33 - first.x), pick(1, 25 - first.y));
  const Image ground = bakery_.field(
      cropped("grid.asc", fmt::format(R"("center": [{}, {}], "size": [{}, {}])", first.x + cells.x / 2.0 - 16,
                                      first.y + cells.y / 2.0 - 12, cells.x, cells.y)));
  RC_ASSERT(ground.rect().size() == (Size{cells.x + 1, cells.y + 1}));
  RC_ASSERT(ground.at(0, 0, 0) == hill(first.x, first.y));
  RC_ASSERT(ground.at(0, cells.x, cells.y) == hill(first.x + cells.x, first.y + cells.y));
}

TEST_F(TerrainCrop, AMosaicThatIsTooLargeToReadCanBeCropped) {
  write_base();
  bakery_.run("gdalbuildvrt -q -te -500000 3500000 1500000 6500000 country.vrt base.tif");
  EXPECT_THAT(bakery_.refusal(job("country.vrt")), testing::ContainsRegex("200000 x 300000 samples.*crop"));
  EXPECT_EQ(bakery_.field(cropped("country.vrt", R"("center": [205, 105], "size": 40)")).at(0, 2, 2), hill(20, 10));
  EXPECT_EQ(bakery_.field(cropped("country.vrt", R"("easting": 500205, "northing": 4999895, "size": 40)")).at(0, 2, 2),
            hill(20, 10));
}

TEST_F(TerrainCrop, AStampCanTakePartOfAFile) {
  write_base();
  const Image ground = bakery_.field(Value::parse(R"({"size": 21, "extent": 200, "nodes": {"out": {"type": "stamp",
      "file": "base.tif", "crop": {"easting": 500205, "northing": 4999895, "size": 40}, "center": [-50, 0],
      "blend": "replace", "shape": "square", "falloff": 0}}})"));
  EXPECT_EQ(ground.at(0, 5, 10), hill(20, 10));
  EXPECT_EQ(ground.at(0, 7, 8), hill(22, 8));
  EXPECT_EQ(ground.at(0, 8, 10), 0);
}

TEST_F(TerrainCrop, OtherImportsFollowTheCrop) {
  write_base();
  const Image ground = bakery_.field(Value::parse(R"({"nodes": {"out": {"type": "import", "file": "base.tif"},
      "part": {"type": "import", "file": "base.tif", "crop": {"size": 40}}}})"));
  ASSERT_EQ(ground.rect().size(), (Size{5, 5}));
  EXPECT_EQ(ground.at(0, 2, 2), hill(16, 12));
  EXPECT_THAT(bakery_.warnings, testing::IsEmpty());
}

TEST_F(TerrainCrop, TilesThatAreResampledJoinAsIfTheyWereOneFile) {
  write_base();
  write_tiles();
  bakery_.run("gdalwarp -q -tr 4 4 base.tif fine.tif");
  const auto on_finer_cells = [&](std::string_view file) {
    return bakery_.field(fmt::format(
        R"({{"nodes": {{"a": {{"type": "import", "file": "fine.tif"}}, "out": {{"type": "import", "file": "{}"}}}}}})",
        file));
  };
  EXPECT_LT(largest_difference(on_finer_cells("tile_*.tif"), on_finer_cells("base.tif"), 6), 1e-3);
}

TEST_F(TerrainCrop, ABadCropSaysWhatIsWrong) {
  write_base();
  EXPECT_THAT(bakery_.refusal(cropped("base.tif", R"("latitude": [9, 10], "longitude": [45, 46])")),
              testing::ContainsRegex("nodes.out.crop: the crop lies outside.*latitude 45.15.*longitude 9.0"));
  EXPECT_THAT(bakery_.refusal(cropped("base.tif", R"("latitude": [45, 46])")), HasSubstr("a crop is placed by"));
  EXPECT_THAT(bakery_.refusal(cropped("base.tif", R"("latitude": 45, "longitude": 9)")),
              HasSubstr(R"(a point and a "size")"));
  EXPECT_THAT(bakery_.refusal(cropped("base.asc", R"("latitude": [0, 9], "longitude": [0, 9])")),
              HasSubstr("no coordinate system"));
  EXPECT_THAT(bakery_.refusal(cropped("base.tif", R"("size": 1)")), HasSubstr("1 x 1 samples"));
  EXPECT_EQ(extent(cropped("base.tif", R"("size": [100, 9000])")), glm::dvec2(100, 240));
  EXPECT_THAT(bakery_.warnings, Contains(HasSubstr("reaches past the files")));
}

TEST_F(TerrainCrop, DetailRoughensSlopesButStaysNearTheSurvey) {
  bakery_.write_grid("coarse.asc", {33, 33},
                     [](int x, int y) { return x < 16 ? 0 : (x - 16) * 0.5 + std::sin(y) * (x - 16) / 30; });
  const Image smooth = bakery_.field(job("coarse.asc", "", R"("size": 257,)"));
  const Image detailed = bakery_.field(job("coarse.asc", R"("detail": 0.5,)", R"("size": 257,)"));
  EXPECT_GT(largest_difference(smooth, detailed), 0.05);
  EXPECT_LT(largest_difference(smooth, detailed), 0.6);
  EXPECT_EQ(detailed.at(0, 40, 128), 0);
  EXPECT_EQ(bakery_.field(job("coarse.asc", R"("detail": 0.5,)")), bakery_.field(job("coarse.asc")));
}

}  // namespace
}  // namespace kiln
