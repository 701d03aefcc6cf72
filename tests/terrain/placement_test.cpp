// Where imported files lie: their geotransforms, projections and places among each other.
#include <cmath>
#include <glm/mat2x2.hpp>

#include "import/elevation/georeference.h"
#include "tests/terrain/import_fixture.h"

namespace kiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class TerrainPlacement : public TerrainImport {
 protected:
  static std::string two_nodes(std::string_view a, std::string_view b, std::string_view b_keys = "") {
    return fmt::format(
        R"({{"nodes": {{"a": {{"type": "import", "file": "{}"}}, "b": {{{} "type": "import", "file": "{}"}},
        "out": {{"type": "add", "a": "a", "b": "b"}}}}, "outputs": [{{"node": "out", "file": "copy.tif"}}]}})",
        a, b_keys, b);
  }

  void split_base() const {
    bakery_.run(
        "gdal_translate -q -srcwin 0 0 17 25 base.tif west.tif && gdal_translate -q -srcwin 17 0 16 25 base.tif "
        "east.tif");
  }

  std::string corners(std::string_view file) const {
    return bakery_.run(fmt::format("gdalinfo {} | grep -E '^(Upper|Lower)'", file));
  }

  // Samples the hill at these steps, in cells of base.tif, and checks that the bake has it north up and in its place.
  void expect_hill(const glm::dmat2& steps, double tolerance) {
    bakery_.write_grid("a.asc", {41, 41}, [&](int x, int y) {
      const glm::dvec2 spot = steps * glm::dvec2(x, y);
      return hill(spot.x, spot.y);
    });
    const glm::dmat2 metres = glm::dmat2(10, 0, 0, -10) * steps;
    const Georeference place{{}, {500000, 5000000}, metres};
    write_vrt("a.vrt", {41, 41}, "a.asc",
              fmt::format("<SRS>EPSG:32632</SRS><GeoTransform>{}</GeoTransform>", fmt::join(place.transform(), ",")));
    const std::vector<Value> terms = bakery_.settings(Value::parse(job("a.vrt")))["georeference"]["transform"].items();
    Georeference::Transform transform{};
    std::ranges::transform(terms, transform.begin(), &Value::precise_number);
    EXPECT_THAT(transform, ElementsAre(testing::_, testing::Gt(0), 0, testing::_, 0, testing::Lt(0)));
    const Image ground = bakery_.field(job("a.vrt"));
    int checked = 0;
    for (int y = 0; y < ground.rect().height; ++y) {
      for (int x = 0; x < ground.rect().width; ++x) {
        const glm::dvec2 sample = place.sample_at(Georeference::of({}, transform).coordinates_of({x, y}));
        if (std::max(std::abs(sample.x - 20), std::abs(sample.y - 20)) > 18) continue;
        const glm::dvec2 spot = steps * sample;
        ASSERT_NEAR(ground.at(0, x, y), hill(spot.x, spot.y), tolerance) << x << ", " << y;
        ++checked;
      }
    }
    EXPECT_GT(checked, 1200);
  }
};

TEST_F(TerrainPlacement, MirroredAndTransposedFilesKeepTheirHeightsNorthUp) {
  for (const double east : {1, -1}) {
    for (const double south : {1, -1}) {
      expect_hill({east, 0, 0, south}, 0);
      expect_hill({0, south, east, 0}, 1e-4);
    }
  }
}

TEST_F(TerrainPlacement, RotatedAndShearedFilesAreTurnedNorthUp) {
  for (const double angle : {0.05, 0.5, 2.0, 4.0})
    expect_hill({std::cos(angle), std::sin(angle), -std::sin(angle), std::cos(angle)}, 0.01);
  expect_hill({1, 0, 0.4, 1}, 0.01);
  expect_hill({1, 0.3, 0.2, -1}, 0.01);
}

TEST_F(TerrainPlacement, EveryProjectionGivesTheSizeOnTheGround) {
  // At 60 degrees north: Mercator doubles lengths, and plate carree those that run east, on their spheres.
  for (const auto& [system, north, metres] : {std::tuple{"EPSG:3857", 8399738, glm::dvec2(100, 50)},
                                              {"ESRI:54004", 8362699, {100.25, 50.13}},
                                              {"ESRI:53001", 6671696, {100, 100}},
                                              {"EPSG:3031", -100, {205.6, 102.8}},
                                              {"EPSG:32632", 6651411, {200, 100}}}) {
    const int east = std::string_view(system) == "EPSG:32632" ? 500000 : -150;
    write_small_grid("a.asc", fmt::format("xllcorner {}\nyllcorner {}\ncellsize 100", east, north));
    bakery_.run(fmt::format("gdalsrsinfo -o wkt_esri --single-line {} > a.prj", system));
    EXPECT_NEAR(extent(job("a.asc")).x, metres.x, 0.02) << system;
    EXPECT_NEAR(extent(job("a.asc")).y, metres.y, 0.02) << system;
  }
}

TEST_F(TerrainPlacement, AProjectionThatSlantsOrCountsWestwardGivesTheSameSlopes) {
  // The ground rises 0.3 to the east and 0.1 to the south.
  bakery_.write_grid("a.asc", {61, 61}, [](int x, int y) { return 3 * x + y; });
  bakery_.run("gdal_translate -q -ot Float32 -a_srs EPSG:32735 -a_ullr 500000 7000000 500610 6999390 a.asc a.tif");
  for (const char* system : {"ESRI:54008", "EPSG:2052"}) {
    bakery_.run(fmt::format("gdalwarp -q -overwrite -r bilinear -dstnodata -9999 -t_srs {} a.tif b.tif", system));
    const Image ground = bakery_.field(job("b.tif"));
    const Size size = ground.rect().size();
    const glm::dvec2 cell = extent(job("b.tif")) / glm::dvec2(size.width - 1, size.height - 1);
    const auto near_middle = [&](int x, int y) { return ground.at(0, size.width / 2 + x, size.height / 2 + y); };
    EXPECT_NEAR((near_middle(10, 0) - near_middle(-10, 0)) / (20 * cell.x), 0.3, 0.003) << system;
    EXPECT_NEAR((near_middle(0, 10) - near_middle(0, -10)) / (20 * cell.y), 0.1, 0.003) << system;
  }
}

TEST_F(TerrainPlacement, TilesInTwoNodesOrInAListLieEachInItsPlace) {
  const Image base = write_base();
  split_base();
  const std::string list = R"({"nodes": {"out": {"type": "import", "file": ["east.tif", "west.tif"]}}})";
  EXPECT_EQ(largest_difference(bakery_.field(list), base), 0);
  EXPECT_THAT(bakery_.warnings, IsEmpty());
  bakery_.bake(two_nodes("east.tif", "west.tif"));
  EXPECT_EQ(largest_difference(bakery_.read_with_gdal("out/copy.tif"), base), 0);
  EXPECT_EQ(corners("out/copy.tif"), corners("base.tif"));
  EXPECT_THAT(bakery_.warnings, ElementsAre(HasSubstr("only part of the map"), HasSubstr("only part of the map")));
}

TEST_F(TerrainPlacement, AFileInAnotherSystemIsReprojectedIntoItsPlace) {
  const Image base = write_base();
  bakery_.run(
      "gdal_translate -q -srcwin 10 5 14 14 base.tif part.tif && "
      "gdalwarp -q -r cubic -t_srs EPSG:4326 -ts 40 40 -dstnodata -9999 part.tif degrees.tif");
  const Image placed = bakery_.field(two_nodes("base.tif", "degrees.tif"), "b");
  ASSERT_EQ(placed.rect(), base.rect());
  EXPECT_NEAR(placed.at(0, 16, 11), base.at(0, 16, 11), 0.05);
  EXPECT_EQ(placed.at(0, 3, 3), 0);
}

TEST_F(TerrainPlacement, ACoarserFileOfTheSameGroundCoversTheWholeMap) {
  const Image base = write_base();
  bakery_.run("gdal_translate -q -r bilinear -outsize 11 8 base.tif coarse.tif");
  const Image coarse = bakery_.field(two_nodes("base.tif", "coarse.tif"), "b");
  EXPECT_LT(largest_difference(coarse, base, 6), 0.3);
  EXPECT_LT(largest_difference(coarse, base), 15);
  EXPECT_THAT(bakery_.warnings, IsEmpty());
}

TEST_F(TerrainPlacement, FilesThatLieFarApartAreRefusedUnlessOneIsStretched) {
  const Image base = write_base();
  bakery_.run("gdal_translate -q -a_ullr 300000 4000000 300330 3999750 base.tif far.tif");
  EXPECT_THAT(bakery_.refusal(two_nodes("base.tif", "far.tif")), HasSubstr(R"("stretch": true)"));
  EXPECT_EQ(largest_difference(bakery_.field(two_nodes("base.tif", "far.tif", R"("stretch": true,)"), "b"), base), 0);
}

TEST_F(TerrainPlacement, AGridWithNoSystemThatStartsAtZeroIsStretchedOverAPlacedOne) {
  write_base();
  EXPECT_FLOAT_EQ(bakery_.field(two_nodes("base.tif", "base.asc")).at(0, 8, 2), 2 * hill(8, 2));
  EXPECT_THAT(bakery_.warnings, ElementsAre(HasSubstr("stretched")));
}

TEST_F(TerrainPlacement, AMaskOfOtherCellsStaysWithinItsOwnRange) {
  write_base();
  bakery_.write_grid("mask.asc", {11, 5}, [](int x, int) { return x < 5 ? 0 : 1; });
  bakery_.run("gdal_translate -q -a_srs EPSG:32632 -a_ullr 500000 5000000 500330 4999750 mask.asc mask.tif");
  const auto [low, high] = std::ranges::minmax(cells_of(bakery_.field(two_nodes("base.tif", "mask.tif"), "b")));
  EXPECT_EQ(low, 0);
  EXPECT_EQ(high, 1);
}

TEST_F(TerrainPlacement, AGeoTiffHasATrueGeoreferenceOrNone) {
  write_base();
  for (const char* keys : {R"("extent": 5000,)", R"("origin": [100, 0],)"}) {
    bakery_.bake(job("base.tif", "", keys));
    EXPECT_THAT(bakery_.run("gdalinfo out/copy.tif"), Not(HasSubstr("UTM"))) << keys;
  }
  bakery_.bake(job("base.tif", "", R"("extent": [320, 240],)"));
  EXPECT_EQ(corners("out/copy.tif"), corners("base.tif"));
}

TEST_F(TerrainPlacement, HeightsThatWereInFeetAreNotWrittenAsFeet) {
  write_small_grid("a.asc", "xllcorner 6000000\nyllcorner 2000000\ncellsize 100");
  bakery_.run("gdal_translate -q -a_srs EPSG:2227+6360 a.asc feet.tif");
  bakery_.bake(job("feet.tif"));
  EXPECT_NEAR(bakery_.field(job("out/copy.tif")).at(0, 0, 0), 0.3048, 1e-5);
  EXPECT_THAT(bakery_.run("gdalinfo out/copy.tif"), Not(HasSubstr("NAVD88")));
}

}  // namespace
}  // namespace kiln
