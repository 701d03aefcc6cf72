#include <regex>

#include "tests/terrain/lines_fixture.h"

namespace kiln {
namespace {

using testing::HasSubstr;

class Road : public LinesFixture {
 protected:
  static double steepest(const Baked& ground, const Polyline& line) {
    double grade = 0;
    for (size_t i = 1; i < line.size(); ++i) {
      grade = std::max(grade, std::abs(ground(line[i].place) - ground(line[i - 1].place)) /
                                  glm::distance(line[i].place, line[i - 1].place));
    }
    return grade;
  }

  static double steepest_across(const Baked& ground, const Polyline& line) {
    double grade = 0;
    for (size_t i = 0; i < line.size(); ++i) {
      const glm::dvec2 ahead = direction_at(line, i);
      const glm::dvec2 aside = glm::dvec2(ahead.y, -ahead.x) * line[i].width / 2.0;
      for (const glm::dvec2 edge : {line[i].place + aside, line[i].place - aside})
        grade = std::max(grade, std::abs(ground(edge) - ground(line[i].place)) / glm::length(aside));
    }
    return grade;
  }

  // A slope of 30%, which rises to the north.
  static constexpr const char* kHillside = R"("linear", "direction": 0, "length": 2000, "amplitude": 600)";
};

RC_GTEST_FIXTURE_PROP(Road, KeepsToItsGradeAndIsLevelAcrossInAnyTiles, ()) {
  pick_map();
  const glm::dvec2 start = pick_place();
  const glm::dvec2 end = pick_place();
  RC_PRE(start != end);
  const double grade = pick(1, 20) / 100.0;
  const double width = pick(3, 40);
  const Baked ground = baked(fmt::format(R"("road", "points": [{}, {}], "width": {}, "max_grade": {})", text_of(start),
                                         text_of(end), width, grade));
  const Polyline line = subdivided({{{start, width}, {end, width}}}, 3, false)[0];
  RC_ASSERT(steepest(ground, line) <= grade);
  // Blending samples is not exact where the road's own slope changes.
  RC_ASSERT(steepest_across(ground, line) <= grade / 2);
}

RC_GTEST_FIXTURE_PROP(Road, BendsAndCrossingsKeepToTheGradeInAnyTiles, ()) {
  pick_map();
  std::vector<Polyline> lines(2);
  std::vector<std::string> points;
  for (Polyline& line : lines) {
    line = {{pick_place()}, {pick_place()}, {pick_place()}};
    RC_PRE(line[0].place != line[1].place && line[1].place != line[2].place);
    points.push_back(
        fmt::format("[{}, {}, {}]", text_of(line[0].place), text_of(line[1].place), text_of(line[2].place)));
  }
  const bool smooth = pick(0, 1) == 1;
  const std::string roads =
      fmt::format(R"("road", "lines": [{{"points": {}}}, {{"points": {}}}], "width": {}, "smooth": {})", points[0],
                  points[1], pick(3, 40), smooth);
  const Baked ground = baked(roads);
  for (const Polyline& line : subdivided(lines, 3, smooth)) RC_ASSERT(steepest(ground, line) <= 0.1);
  tile_ = 200;
  RC_ASSERT(baked(roads).cells == ground.cells);
}

TEST_F(Road, ACurveThatWouldLeaveTheMapRunsAlongItsEdge) {
  const Polyline line =
      exported_lines(R"("road", "points": [[-330, 177], [637, -891], [-591, -828], [-113, -63]])").at(0);
  EXPECT_EQ(std::ranges::min(line, {}, [](const Station& station) { return station.place.y; }).place.y, -kExtent / 2);
}

// The cut of the low road passes above the plain, but below the high road's embankment.
TEST_F(Road, BanksThatMeetAboveTheGroundAreTheSameInAnyTiles) {
  size_ = {401, 401};
  other_nodes_ = R"("hill": {"type": "radial", "center": [0, -900], "radius": 60, "amplitude": 100},
                    "pit": {"type": "radial", "center": [82, -900], "radius": 60, "amplitude": -100},)";
  land_ = R"("add", "a": "hill", "b": "pit")";
  const std::string roads = R"("road", "max_grade": 0.001, "cut_angle": 34,
                               "lines": [{"points": [[0, -900], [0, 900]]}, {"points": [[82, -900], [82, 900]]}])";
  const Image whole = bakery_.field(job(roads), "out", 512);
  EXPECT_EQ(bakery_.field(job(roads), "out", 6), whole);
}

TEST_F(Road, ACurvedOneKeepsToItsGradeAndPassesThroughItsPoints) {
  size_ = {801, 801};
  tile_ = 200;
  const std::string road = R"("road", "points": [[-800, -700], [0, -500], [-60, -300], [300, 100], [-200, 800]])";
  const Polyline line = exported_lines(road).at(0);
  const Baked ground = baked(road);
  EXPECT_LE(steepest(ground, line), 0.1);
  EXPECT_GT(steepest(baked(road, "land"), line), 0.4);
  // The samples around each end blend the road with the level ground beyond it.
  EXPECT_LT(steepest_across(ground, {line.begin() + 2, line.end() - 2}), 0.01);
  EXPECT_EQ(std::ranges::count(line, glm::dvec2(-60, -300), &Station::place), 1);
  for (const Station& station : line) ASSERT_NEAR(station.height, ground(station.place), 0.05);
}

TEST_F(Road, LiesOnGroundThatIsGentleEnoughAndLeavesTheRestAlone) {
  land_ = kHillside;
  const std::string road = R"("road", "points": [[-900, 0], [900, -300]], "reach": 150)";
  const Baked ground = baked(road);
  const Baked land = baked(road, "land");
  for (const glm::dvec2 place : {glm::dvec2(-900, 0), glm::dvec2(0, -150), glm::dvec2(900, -300)})
    EXPECT_NEAR(ground(place), land(place), 0.1);
  EXPECT_EQ(ground({0, -50}), land({0, -50}));
  EXPECT_GT(ground({0, -130}), land({0, -130}) + 1);
  EXPECT_LT(ground({0, -170}), land({0, -170}) - 1);

  const Baked mask = baked(road, "out.mask");
  EXPECT_EQ(mask({0, -150}), 1);
  EXPECT_EQ(mask({0, -130}), 0);
  const Baked distance = baked(road, "out.distance");
  EXPECT_NEAR(distance({0, -50}), 100 * 6 / std::sqrt(37.0), 0.01);
  EXPECT_EQ(distance({0, 500}), 150);
}

TEST_F(Road, TwoThatCrossMeetOnOneLevel) {
  size_ = {801, 801};
  tile_ = 200;
  const std::string roads =
      R"("road", "max_grade": 0.05, "lines": [{"points": [[-900, 0], [900, 0]]}, {"points": [[0, -900], [0, 900]], "width": 14}])";
  const std::vector<Polyline> lines = exported_lines(roads);
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[1][0].width, 14);
  const Baked ground = baked(roads);
  for (const Polyline& line : lines) EXPECT_LE(steepest(ground, line), 0.05);
}

TEST_F(Road, ARouteClimbsByDrivableSwitchbacksCloseToTheGround) {
  land_ = kHillside;
  size_ = {1001, 1001};
  tile_ = 256;
  other_nodes_ = R"("open": {"type": "radial", "radius": [150, 5000], "smooth": false},
                    "closed": {"type": "smoothstep", "input": "open", "from": 0.01, "to": 0},)";
  const std::string road = R"("road", "points": [[0, 200], [0, -200]], "route": true, "avoid": "closed")";
  const Polyline line = exported_lines(road).at(0);
  EXPECT_EQ(line.front().place, glm::dvec2(0, 200));
  EXPECT_EQ(line.back().place, glm::dvec2(0, -200));
  EXPECT_LE(steepest(baked(road), line), 0.1);
  const Baked land = baked(road, "land");
  EXPECT_NEAR(line.back().height, land({0, -200}), 0.5);
  int reversals = 0;
  for (size_t i = 0; i + 6 < line.size(); ++i) {
    ASSERT_LT(std::abs(line[i].height - land(line[i].place)), 8);
    ASSERT_LT(std::abs(line[i].place.x), 160);
    // Of the circle through three stations.
    const glm::dvec2 a = line[i + 3].place - line[i].place;
    const glm::dvec2 b = line[i + 6].place - line[i + 3].place;
    const double curvature =
        2 * std::abs(a.x * b.y - a.y * b.x) / (glm::length(a) * glm::length(b) * glm::length(a + b));
    ASSERT_LT(curvature, 1 / 14.0);
    reversals += (direction_at(line, i).x > 0) != (direction_at(line, i + 1).x > 0) ? 1 : 0;
  }
  EXPECT_GE(reversals, 3);
}

TEST_F(Road, ARouteOverAPlainIsDirect) {
  land_ = R"("constant", "value": 0)";
  for (const glm::dvec2 goal : {glm::dvec2(800, -800), glm::dvec2(900, -130), glm::dvec2(-350, 900)}) {
    const Polyline line =
        exported_lines(fmt::format(R"("road", "route": true, "points": [[-300, 40], [0, 0], {}])", text_of(goal)))
            .at(0);
    EXPECT_LT(distances_along(line).back(), 303 + glm::length(goal) + 80) << text_of(goal);
  }
}

TEST_F(Road, ABridgeKeepsAboveTheWaterAndLeavesTheBedOpen) {
  other_nodes_ = R"("plain": {"type": "constant", "value": 0},)";
  land_ = R"("river", "input": "plain", "points": [[0, -900], [0, 900]], "width": 80)";
  const std::string road = R"("road", "points": [[-900, 0], [900, 0]], "bridge": "land.depth")";
  const double water = baked(road, "land.water")({0, 0});
  const Polyline line = exported_lines(road).at(0);
  EXPECT_NEAR(line[line.size() / 2].height, water + 2, 0.01);
  EXPECT_EQ(baked(road)({0, 0}), baked(road, "land")({0, 0}));
  const Baked mask = baked(road, "out.mask");
  EXPECT_EQ(mask({0, 0}), 0);
  EXPECT_GT(mask({100, 0}), 0.9);
}

TEST_F(Road, OneThatEndsOffTheGroundOrCutsDeepGetsAWarningThatSaysWhere) {
  const auto warnings = [&](const std::string& road) {
    bakery_.warnings.clear();
    EXPECT_EQ(refusal(road), "");
    return bakery_.warnings;
  };
  land_ = kHillside;
  EXPECT_THAT(warnings(R"("road", "points": [[-900, 0], [900, -300]])"), testing::IsEmpty());
  // The ground climbs 300 m and the road 99, so each end misses by half of the rest.
  const std::string steep = R"("road", "points": [[0, 500], [0, -500]])";
  EXPECT_THAT(
      warnings(steep),
      testing::ElementsAre(testing::ContainsRegex(R"("out" ends 100.5 m (above .* z = 500|below .* z = -500) m)")));
  EXPECT_THAT(warnings(steep + R"(, "max_cut": 101)"), testing::IsEmpty());
  land_ = R"("radial", "center": [400, 0], "radius": 200, "amplitude": 100, "smooth": false)";
  EXPECT_THAT(warnings(R"("road", "points": [[-900, 0], [900, 0]], "max_grade": 0.01)"),
              testing::ElementsAre(testing::ContainsRegex("runs 9.\\.. m below the ground at x = (39|40)")));
  other_nodes_ = R"("unused": {"type": "road", "input": "land", "points": [[-900, 0], [400, 0]], "max_grade": 0.01},)";
  EXPECT_THAT(warnings(R"("adjust")"), testing::IsEmpty());
}

TEST_F(Road, OneThatCannotMeetItsGradeSaysWhere) {
  land_ = R"("radial", "center": [400, 0], "radius": 200, "amplitude": 100)";
  const std::string message = refusal(R"("road", "points": [[-900, 0], [900, 0]], "max_grade": 0.05, "max_cut": 10)");
  std::smatch place;
  ASSERT_TRUE(
      std::regex_search(message, place, std::regex(R"("out" cannot keep to a grade of 5% near x = (\S+) m, z = 0 m)")))
      << message;
  EXPECT_NEAR(std::stod(place[1]), 400, 200);
  EXPECT_THAT(refusal(R"("road", "points": [[0, 0], [400, 0]], "max_grade": 0.001, "route": true, "turn_radius": 60)"),
              HasSubstr("finds no way to x = 400 m, z = 0 m"));
}

TEST_F(Road, BadPointsAreRefusedWithTheirPlace) {
  EXPECT_THAT(refusal(R"("road", "points": [[0, 0], [1200, 30]])"),
              HasSubstr("nodes.out.points[1]: the point at x = 1200 m, z = 30 m is off the map"));
  EXPECT_THAT(refusal(R"("river", "lines": [{"points": [[0, -1001], [0, 0]]}])"), HasSubstr("lines[0].points[0]"));
  EXPECT_THAT(refusal(R"("road", "points": [[5, 5], [5, 5]])"), HasSubstr("at least 2 different points"));
  EXPECT_THAT(refusal(R"("pad", "points": [[5, 5], [50, 5]])"), HasSubstr("at least 3 different points"));
  EXPECT_THAT(refusal(R"("road", "lines": [])"), HasSubstr("nodes.out.lines: the list is empty"));
  EXPECT_THAT(refusal(R"("ridge")"), HasSubstr(R"(just one of "points")"));
}

using Shapes = LinesFixture;

TEST_F(Shapes, APadIsLevelWithinItsOutlineAtTheMeanHeight) {
  land_ = R"("linear", "direction": 0, "length": 2000, "amplitude": 600)";
  // An L, whose middle of mass is at z = -50.
  const std::string pad = R"("pad", "points": [[-300, -300], [300, -300], [300, 0], [0, 0], [0, 300], [-300, 300]])";
  const Baked ground = baked(pad);
  const Baked land = baked(pad, "land");
  for (const glm::dvec2 place :
       {glm::dvec2(-300, -300), glm::dvec2(-150, -150), glm::dvec2(295, -3), glm::dvec2(0, 300)})
    EXPECT_NEAR(ground(place), land({0, -50}), 0.01);
  EXPECT_EQ(ground({250, 250}), land({250, 250}));
  EXPECT_EQ(baked(pad + R"(, "height": 77)")({-100, 100}), 77);
  const Baked mask = baked(pad, "out.mask");
  EXPECT_EQ(mask({-100, 100}), 1);
  EXPECT_EQ(mask({100, 100}), 0);
  const Baked distance = baked(pad, "out.distance");
  EXPECT_EQ(distance({-150, -150}), 0);
  EXPECT_NEAR(distance({60, 200}), 60, 0.01);
}

TEST_F(Shapes, ARidgeAndAValleyHaveTheirHeightAndWidth) {
  land_ = R"("constant", "value": 50)";
  const std::string along = R"(, "points": [[-500, 100], [500, 100]], "width": 400, "roughness": 0)";
  const Baked ridge = baked(R"("ridge", "height": 120)" + along);
  EXPECT_NEAR(ridge({0, 100}), 170, 0.01);
  EXPECT_GT(ridge({0, 280}), 50);
  EXPECT_EQ(ridge({0, 310}), 50);
  const std::string valley = R"("valley", "depth": 80, "floor": 0.25)" + along;
  EXPECT_EQ(baked(valley)({0, 140}), -30);
  EXPECT_EQ(baked(valley)({0, -110}), 50);
  EXPECT_EQ(baked(valley, "out.mask")({0, 140}), 1);
  EXPECT_NEAR(baked(valley, "out.distance")({0, 140}), 40, 0.01);
}

}  // namespace
}  // namespace kiln
