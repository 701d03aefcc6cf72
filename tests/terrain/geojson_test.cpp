#include "tests/terrain/lines_fixture.h"

namespace kiln {
namespace {

using testing::HasSubstr;

class GeoJsonLines : public LinesFixture {
 protected:
  static constexpr const char* kRoad = R"("road", "file": "way.geojson")";

  void write_line(std::string_view coordinates, std::string_view more = "") const {
    bakery_.folder.write("way.geojson",
                         fmt::format(R"({{"type": "LineString", {} "coordinates": {}}})", more, coordinates));
  }

  // Its middle is where the central meridian of UTM zone 31, 3 degrees east, meets the equator.
  void import_ground() {
    bakery_.write_grid("ground.asc", {21, 21}, [](int x, int) { return x; });
    bakery_.run("gdal_translate -q -a_srs EPSG:32631 -a_ullr 498950 1050 501050 -1050 ground.asc ground.tif");
    land_ = R"("import", "file": "ground.tif")";
  }

  void expect_ends(glm::dvec2 start, glm::dvec2 end) {
    const Polyline line = exported_lines(kRoad).at(0);
    EXPECT_LT(glm::distance(line.front().place, start), 0.1) << line.front().place.x << " " << line.front().place.y;
    EXPECT_LT(glm::distance(line.back().place, end), 0.1) << line.back().place.x << " " << line.back().place.y;
  }
};

TEST_F(GeoJsonLines, AFileInMetresGivesWhatItsPointsWould) {
  bakery_.folder.write("way.geojson",
                       "\xEF\xBB\xBF"
                       R"({"type": "FeatureCollection", "features": [
      {"type": "Feature", "properties": {"WIDTH": "12 m"},
       "geometry": {"type": "MultiLineString", "coordinates": [[[-900, 0, 7], [900, 40, 7]]]}},
      {"type": "Feature", "properties": null, "geometry": null},
      {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": [0, 0]}},
      {"type": "Feature", "properties": {"width": null},
       "geometry": {"type": "LineString", "coordinates": [[0, 300], [5, 900]]}}]})");
  EXPECT_EQ(baked(kRoad).cells, baked(R"("road", "lines": [{"points": [[-900, 0], [900, 40]], "width": 12},
                                                           {"points": [[0, 300], [5, 900]]}])")
                                    .cells);
  EXPECT_THAT(bakery_.warnings, testing::Contains(HasSubstr("Points")));
  bakery_.folder.write("pad.json", R"({"type": "Polygon", "coordinates": [[[0, 0], [300, 0], [0, 200], [0, 0]]]})");
  EXPECT_EQ(baked(R"("pad", "file": "pad.json")").cells,
            baked(R"("pad", "points": [[0, 0], [300, 0], [0, 200]])").cells);
}

TEST_F(GeoJsonLines, PlacesOnTheEarthLieOverImportedGroundAndAreExportedThere) {
  import_ground();
  // At the equator a degree is 111,319.5 m east and 110,574.3 m north, and UTM's scale is 0.9996.
  write_line("[[3, 0], [3.005, 0.004]]");
  expect_ends({0, 0}, {556.37, -442.12});
  write_line("[[499500, 100], [500200, -700]]");
  expect_ends({-500, -100}, {200, 700});
  write_line("[[333958.4724, 0], [334515.0698, 0]]",
             R"("crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}},)");
  expect_ends({0, 0}, {556.37, 0});

  bakery_.bake(job(R"("river", "points": [[-500, -100], [200, 700]])", R"({"node": "out", "file": "river.geojson"})"));
  EXPECT_THAT(bakery_.run("ogrinfo -so -al out/river.geojson"),
              testing::AllOf(HasSubstr("UTM zone 31N"),
                             HasSubstr("(499500.000000, -700.000000) - (500200.000000, 100.000000)")));
  bakery_.run("cp out/river.geojson way.geojson");
  expect_ends({-500, -100}, {200, 700});
}

TEST_F(GeoJsonLines, AFaultIsReportedAtItsPlaceInTheFile) {
  write_line("[[0, 0],\n[0, 4000]]");
  EXPECT_THAT(refusal(kRoad),
              HasSubstr("way.geojson:2:1: coordinates[1]: the point at x = 0 m, z = 4000 m is off the map"));
  write_line(R"([[0, 0], [0, "40"]])");
  EXPECT_THAT(refusal(kRoad), HasSubstr("coordinates[1]: a position must be"));
  write_line("[[200, 0]]");
  EXPECT_THAT(refusal(kRoad), HasSubstr("coordinates: there must be at least 2"));
  write_line("[[7.01, 46.2], [7.02, 46.3]]");
  EXPECT_THAT(refusal(kRoad), HasSubstr("it gives places on the Earth, and the map has none"));
  EXPECT_EQ(refusal(std::string(kRoad) + R"(, "coordinates": "metres")"), "");
  bakery_.folder.write("way.geojson", R"({"type": "Polygon", "coordinates": [[[0, 0], [300, 0], [0, 200], [0, 0]],
                                                                             [[9, 9], [30, 9], [9, 20], [9, 9]]]})");
  EXPECT_THAT(refusal(R"("pad", "file": "way.geojson")"), HasSubstr("cannot have a hole"));
  EXPECT_THAT(refusal(R"("road", "file": "none.geojson")"), HasSubstr("nodes.out.file"));
}

}  // namespace
}  // namespace kiln
