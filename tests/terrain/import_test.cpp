#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "tests/terrain/import_fixture.h"

namespace kiln {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(TerrainImport, AFileGivesItsOwnSizeAndExtent) {
  write_small_grid("Höhe 1.ASC", "xllcorner 500000\nyllcorner 4000000\ndx 30\ndy 20");
  EXPECT_THAT(cells_of(bakery_.field(job("Höhe 1.ASC"))), ElementsAre(1, 2, 3, 4, 5, 6.5));
  EXPECT_EQ(extent(job("Höhe 1.ASC")), glm::dvec2(60, 20));
  EXPECT_EQ(extent(job("Höhe 1.ASC", "", R"("size": 9,)")), glm::dvec2(60, 20));
}

TEST_F(TerrainImport, TheManifestHasTheRangeOfAllTilesAndIgnoresGaps) {
  for (const int first : {5, -9999}) {
    bakery_.write_grid("a.asc", {600, 3}, [&](int x, int y) { return x + y == 0 ? first : x * (y - 1); });
    EXPECT_EQ(bakery_.bake(job("a.asc"))["height_range"].vec2(), glm::vec2(-599, 599));
  }
}

TEST_F(TerrainImport, DegreesBecomeMetres) {
  // At 60 degrees north a degree of longitude is 55,800 m long, and one of latitude 111,412 m.
  write_small_grid("a.asc", "xllcorner 10\nyllcorner 59.999\ncellsize 0.001");
  bakery_.run("gdal_translate -q -a_srs EPSG:4326 a.asc a.tif");
  for (const char* file : {"a.asc", "a.tif"}) {
    EXPECT_NEAR(extent(job(file)).x, 111.6, 0.01);
    EXPECT_NEAR(extent(job(file)).y, 111.412, 0.01);
  }
}

TEST_F(TerrainImport, FeetAndMercatorMetresBecomeMetres) {
  write_small_grid("a.asc", "xllcorner 0\nyllcorner 8399738\ncellsize 100");
  write_small_grid("b.asc", "xllcorner 6000000\nyllcorner 2000000\ncellsize 100");
  bakery_.run(
      "gdal_translate -q -a_srs EPSG:2227+6360 b.asc feet.tif && gdal_translate -q -a_srs EPSG:3857 a.asc web.tif");
  EXPECT_NEAR(extent(job("feet.tif")).y, 30.48, 0.001);
  EXPECT_NEAR(bakery_.field(job("feet.tif")).at(0, 0, 0), 0.3048, 1e-5);
  // That northing is 60 degrees north.
  EXPECT_NEAR(extent(job("web.tif")).y, 50, 0.01);
}

TEST_F(TerrainImport, AnAmbiguousCellSizeIsAskedAbout) {
  write_small_grid("a.asc", "xllcorner 10\nyllcorner 20\ncellsize 0.05");
  EXPECT_THAT(bakery_.refusal(job("a.asc")), HasSubstr("metres or degrees"));
  EXPECT_EQ(extent(job("a.asc", R"("units": "metres",)")), glm::dvec2(0.1, 0.05));
}

TEST_F(TerrainImport, AFileWithNoScaleIsAskedForOne) {
  bakery_.folder.write("a.r16", std::string("\0\0\xff\xff\0\0\0\0", 8));
  EXPECT_THAT(bakery_.refusal(job("a.r16")), AllOf(HasSubstr("a.r16"), HasSubstr(R"("range")")));
  EXPECT_THAT(bakery_.refusal(job("a.r16", R"("range": [5, 9],)")), HasSubstr(R"("extent")"));
  EXPECT_THAT(cells_of(bakery_.field(job("a.r16", R"("range": [5, 9],)", R"("extent": 1,)"))), ElementsAre(5, 9, 5, 5));
}

TEST_F(TerrainImport, GreySavedAsRgbIsReadAndColourIsRefused) {
  bakery_.bake(
      R"({"size": 2, "nodes": {"grey": {"type": "color", "color": "#333333"}, "red": {"type": "color", "color": "#ff0000"}},
      "outputs": [{"node": "grey", "file": "grey.png"}, {"node": "red", "file": "red.png"}]})");
  EXPECT_THAT(cells_of(bakery_.field(job("out/grey.png", R"("range": [0, 5],)", R"("extent": 1,)"))),
              ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(bakery_.refusal(job("out/red.png", R"("range": [0, 5],)", R"("extent": 1,)")), HasSubstr("in colour"));
}

TEST_F(TerrainImport, AFileThatStartsInTheSouthIsTurnedOver) {
  write_small_grid("a.asc", "xllcorner 0\nyllcorner 0\ncellsize 1");
  bakery_.run("gdal_translate -q -a_ullr 0 0 3 2 a.asc a.tif");
  EXPECT_THAT(cells_of(bakery_.field(job("a.tif"))), ElementsAre(4, 5, 6.5, 1, 2, 3));
}

TEST_F(TerrainImport, GapsAreFilledSmoothlyAndTheRestIsUntouched) {
  const auto in_gap = [](int x, int y) { return x > 20 && x < 50 && y > 15 && y < 38; };
  bakery_.write_grid("a.asc", {80, 60}, [&](int x, int y) { return in_gap(x, y) ? -9999 : 2 * x + y; });
  const Image filled = bakery_.field(job("a.asc"));
  for (int y = 0; y < 60; ++y) {
    for (int x = 0; x < 80; ++x) ASSERT_NEAR(filled.at(0, x, y), 2 * x + y, in_gap(x, y) ? 1.5 : 0) << x << ", " << y;
  }
}

TEST_F(TerrainImport, CellsThatAGeoTiffMasksOutAreGaps) {
  bakery_.write_grid("a.asc", {9, 9}, [](int x, int y) { return x == 4 && y == 4 ? -9999 : 7; });
  bakery_.run("gdal_translate -q --config GDAL_TIFF_INTERNAL_MASK YES -mask mask -a_nodata none a.asc a.tif");
  EXPECT_NEAR(bakery_.field(job("a.tif")).at(0, 4, 4), 7, 1e-4);
}

TEST_F(TerrainImport, ResamplingKeepsAPlaneOnEitherAxis) {
  bakery_.write_grid("a.asc", {201, 11}, [](int x, int y) { return x + 10 * y; });
  const Image plane = bakery_.field(job("a.asc", "", R"("size": [21, 101],)"));
  // Nearer the edge, the filter sees the edge repeated.
  for (int y = 10; y <= 90; ++y) {
    for (int x = 3; x <= 17; ++x) ASSERT_NEAR(plane.at(0, x, y), 10 * x + y, 1e-3);
  }
}

TEST_F(TerrainImport, BadFilesAreNamedWithTheCause) {
  bakery_.write_grid("empty.asc", {3, 3}, [](int, int) { return -9999; });
  bakery_.folder.write("short.asc", "ncols 3\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3\n");
  write_small_grid("long.asc", "xllcorner 0\nyllcorner 0\ncellsize 1\n0");
  write_small_grid("word.asc", "xllcorner 0\nyllcorner 0\ncellsize 1\n0 x");
  bakery_.folder.write("virtual.tif", R"(<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand/></VRTDataset>)");
  for (const char* file : {"odd.r16", "text.exr", "text.png", "tile.hgt", "a.doc"})
    bakery_.folder.write(file, "not heights");
  const std::map<std::string, std::string> causes{
      {"empty.asc", "no data"},       {"short.asc", "but it has 3"},
      {"long.asc", "but it has 7"},   {"word.asc", R"(line 6: "x" is not a number)"},
      {"virtual.tif", "cannot read"}, {"odd.r16", "not a square"},
      {"text.exr", "not an EXR"},     {"text.png", "cannot read"},
      {"tile.hgt", "N44W072"},        {"a.doc", "must end in"},
      {"absent.tif", "No such file"}, {"/vsimem/a.tif", "No such file"}};
  for (const auto& [file, cause] : causes)
    EXPECT_THAT(bakery_.refusal(job(file)), AllOf(HasSubstr(file), HasSubstr(cause)));
}

TEST_F(TerrainImport, RealFilesKeepTheirHeightsAndTheirPlaceOnEarth) {
  const std::filesystem::path data = std::filesystem::absolute("../shared/data/dem");
  if (!std::filesystem::exists(data)) GTEST_SKIP() << "the public elevation files are not here";
  for (const char* name : {"srtm_hgt/N44W072.hgt", "srtm_utm_int16/N00E010.tif", "srtm_asc/SRTMGL3_colorado.asc"}) {
    const std::string file = data / name;
    bakery_.bake(job(file));
    const std::vector<float> original = cells_of(bakery_.read_with_gdal(file));
    const std::vector<float> copy = cells_of(bakery_.read_with_gdal("out/copy.tif"));
    EXPECT_TRUE(std::ranges::equal(original, copy, [](float was, float is) {
      return was == -32768 ? is >= 1 : is == was;
    })) << name;
    const auto corners = [&](const std::string& of) {
      return bakery_.run(fmt::format("gdalinfo '{}' | grep -E '^(Upper|Lower)'", of));
    };
    EXPECT_EQ(corners("out/copy.tif"), corners(file));
  }
}

}  // namespace
}  // namespace kiln
