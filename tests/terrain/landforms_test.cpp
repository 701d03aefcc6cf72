// Stamps, the nodes that shape a landform, and erosion that keeps one.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <numeric>
#include <ranges>

#include "core/check.h"
#include "shaders/terrain_node.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

using testing::HasSubstr;

float highest(const Image& image) { return std::ranges::max(cells_of(image)); }
float lowest(const Image& image) { return std::ranges::min(cells_of(image)); }
double total(const Image& image) {
  const std::vector<float> cells = cells_of(image);
  return std::accumulate(cells.begin(), cells.end(), 0.0);
}

class Landforms : public testing::Test {
 protected:
  // 201 samples, 20 m apart, with the middle of the map at sample 100.
  static std::string job(std::string_view nodes) {
    return fmt::format(R"({{"size": 201, "extent": 4000, "nodes": {{{}}}, "height": "out"}})", nodes);
  }
  Image field(std::string_view nodes, const std::string& node = "out") { return bakery_.field(job(nodes), node); }

  Bakery bakery_;
};

TEST_F(Landforms, AVolcanoHasItsHeightAndItsCraterAndEndsAtItsRadius) {
  const std::string nodes = R"("out": {"type": "volcano", "input": 50, "center": [400, -200], "radius": 1200,
                                       "height": 500, "crater": 200, "depth": 90})";
  const Image ground = field(nodes);
  EXPECT_NEAR(highest(ground), 550, 3);
  EXPECT_NEAR(ground.at(0, 120, 90), 460, 0.01);
  EXPECT_EQ(ground.at(0, 59, 90), 50);
  EXPECT_EQ(field(nodes, "out.crater").at(0, 120, 90), 1);
  EXPECT_EQ(field(nodes, "out.crater").at(0, 140, 90), 0);
  EXPECT_EQ(field(nodes, "out.mask").at(0, 140, 90), 1);
}

TEST_F(Landforms, AVolcanosSummitIsTheSameOnAnyHills) {
  EXPECT_NEAR(highest(field(R"("hills": {"type": "fbm", "amplitude": 300},
                               "out": {"type": "volcano", "input": "hills", "summit": 901})")),
              901, 4);
}

RC_GTEST_FIXTURE_PROP(Landforms, AVolcanoOfAnyShapeReachesItsHeightAndNoMore, ()) {
  const auto pick = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
  const int height = pick(100, 1500);
  const int crater = pick(20, 900);
  const float top = highest(bakery_.field(fmt::format(
      R"({{"size": 129, "extent": {}, "seed": {}, "nodes": {{"out": {{"type": "volcano", "height": {}, "crater": {}}}}}}})",
      3 * crater, pick(0, 9999), height, crater)));
  RC_ASSERT(top <= height + 0.01);
  RC_ASSERT(top > 0.97 * height);
}

TEST_F(Landforms, ErosionThatKeepsShapesLeavesAVolcanoItsSummitAndItsCrater) {
  const auto eroded = [&](std::string_view keys) {
    return field(fmt::format(R"("cone": {{"type": "volcano", "height": 901, "gullies": 0, "crater": 240, "depth": 130}},
                                "out": {{{} "type": "erode", "input": "cone", "resolution": 101}})",
                             keys));
  };
  const Image kept = eroded(R"("keep": 1,)");
  EXPECT_NEAR(highest(kept), 901, 18);
  EXPECT_NEAR(kept.at(0, 100, 100), 771, 5);
  EXPECT_GT(largest_difference(kept, field(R"("out": {"type": "volcano", "height": 901, "gullies": 0, "crater": 240,
                                                      "depth": 130})")),
            40);
  const Image plain = eroded("");
  EXPECT_LT(highest(plain), 700);
  EXPECT_EQ(largest_difference(eroded(R"("keep": 0,)"), plain), 0);
}

TEST_F(Landforms, ACraterHasItsDepthUnderARaisedRim) {
  const Image ground = field(R"("out": {"type": "crater", "radius": 600, "depth": 200, "roughness": 0})");
  EXPECT_NEAR(ground.at(0, 130, 100) - ground.at(0, 100, 100), 200, 0.1);
  EXPECT_EQ(ground.at(0, 130, 100), highest(ground));
  EXPECT_GT(highest(ground), 30);
  EXPECT_EQ(ground.at(0, 191, 100), 0);
}

TEST_F(Landforms, DunesRiseGentlyFromTheWindAndFallSteeply) {
  for (const int direction : {270, 90}) {
    const Image ground = field(fmt::format(R"("out": {{"type": "dunes", "direction": {}, "detail": 0}})", direction));
    int rising = 0;
    for (int y = 0; y < 200; ++y) {
      for (int x = 0; x < 200; ++x) rising += ground.at(0, x + 1, y) > ground.at(0, x, y) ? 1 : 0;
    }
    EXPECT_NEAR(rising / 40000.0, direction == 270 ? 0.75 : 0.25, 0.1);
  }
  EXPECT_EQ(highest(field(R"("out": {"type": "dunes", "sand": 0})")), 0);
}

TEST_F(Landforms, ThinSandGathersInCrescentsWhoseHornsPointDownwind) {
  const std::string nodes = R"("out": {"type": "dunes", "sand": 0.3, "wavelength": 900})";
  const Image ground = field(nodes);
  EXPECT_LT(total(field(nodes, "out.mask")) / (201 * 201), 0.3);
  // East of a crest the ground is bare, and there is sand both north and south of that.
  int crescents = 0;
  int crests = 0;
  for (int y = 25; y < 176; ++y) {
    for (int x = 25; x < 176; ++x) {
      bool is_crest = ground.at(0, x, y) > 15;
      for (int k = 0; k < 49; ++k) is_crest &= ground.at(0, x, y) >= ground.at(0, x + k % 7 - 3, y + k / 7 - 3);
      if (!is_crest) continue;
      ++crests;
      int foot = x;
      while (foot < 200 && ground.at(0, foot, y) > 0) ++foot;
      const auto has_horn = [&](int side) {
        return std::ranges::any_of(std::views::iota(1, 15),
                                   [&](int i) { return ground.at(0, foot, y + side * i) > 0; });
      };
      crescents += has_horn(-1) && has_horn(1) ? 1 : 0;
    }
  }
  EXPECT_GE(crests, 3);
  EXPECT_EQ(crescents, crests);
}

TEST_F(Landforms, MesasTakeTheirShareOfTheGroundAndHaveTheirHeight) {
  for (const double cover : {0.0, 0.3, 0.7, 1.0}) {
    const std::string nodes =
        fmt::format(R"("out": {{"type": "mesa", "wavelength": 300, "height": 40, "cover": {}}})", cover);
    EXPECT_NEAR(total(field(nodes, "out.mask")) / (201 * 201), cover, 0.1);
    EXPECT_NEAR(highest(field(nodes)), cover > 0 ? 40 : 0, 5);
  }
}

TEST_F(Landforms, TiltedBedsComeUpInBandsAcrossTheirDip) {
  const Image shades = field(R"("out": {"type": "mesa", "cover": 1, "dip": 10, "direction": 90})", "out.strata");
  double along = 0;
  double across = 0;
  for (int i = 0; i < 195; ++i) {
    along += std::abs(shades.at(0, i + 5, i) - shades.at(0, i, i));
    across += std::abs(shades.at(0, i, i + 5) - shades.at(0, i, i));
  }
  EXPECT_GT(along, 2 * across);
}

// A V that runs north and south, with sides of 1 in 2, and falls to the north.
constexpr std::string_view kValley = R"("across": {"type": "linear", "direction": 90},
    "v": {"type": "curve", "input": "across", "smooth": false, "points": [[0, 1000], [0.5, 0], [1, 1000]]},
    "fall": {"type": "linear", "direction": 180, "amplitude": 200}, "valley": {"type": "add", "a": "v", "b": "fall"},)";

TEST_F(Landforms, AGlacierTurnsAVIntoAU) {
  const Image ground = field(std::string(kValley) + R"("out": {"type": "glacier", "input": "valley", "branches": 0})");
  // The V rose by 50 m in the first 100 m.
  EXPECT_LT(ground.at(0, 105, 50) - ground.at(0, 100, 50), 15);
  EXPECT_NEAR(ground.at(0, 100, 50), 0, 12);
  EXPECT_NEAR(ground.at(0, 170, 50), 750, 0.01);
}

TEST_F(Landforms, SnowLeavesSteepSidesForTheFloorAndMeltsBelowItsLine) {
  const auto depth = [&](std::string_view keys) {
    return field(fmt::format(R"({} "out": {{"type": "snow", "input": "valley", "melt": 0, {}}})", kValley, keys),
                 "out.depth");
  };
  const Image slid = depth(R"("angle": 20)");
  EXPECT_GT(slid.at(0, 100, 100), 3 * slid.at(0, 150, 100));
  EXPECT_GE(lowest(slid), 0);
  const Image capped = depth(R"("snow_line": 700)");
  EXPECT_EQ(capped.at(0, 100, 100), 0);
  EXPECT_NEAR(capped.at(0, 185, 100), 5, 0.5);
}

TEST_F(Landforms, SnowOnAHillIsMovedAndNotLost) {
  const Image depth = field(R"("hill": {"type": "radial", "radius": 900, "amplitude": 900},
                               "out": {"type": "snow", "input": "hill", "melt": 0})",
                            "out.depth");
  EXPECT_NEAR(total(depth) / (201 * 201), 5, 0.05);
  EXPECT_GT(highest(depth), 7.5);
}

TEST_F(Landforms, ACoastHasCliffsOnAHeadlandAndABeachInABay) {
  const auto nodes = [](int sign) {
    return fmt::format(R"("cone": {{"type": "radial", "radius": 2000, "amplitude": {}, "smooth": false}},
        "land": {{"type": "add", "a": "cone", "b": {}}}, "out": {{"type": "coast", "input": "land", "retreat": 200}})",
                       sign * 1000, sign * -750);
  };
  const std::string island = nodes(1);
  const std::string bay = nodes(-1);
  EXPECT_GT(highest(field(island + R"(, "slope": {"type": "slope", "input": "out"})", "slope")), 55);
  EXPECT_GT(total(field(island, "out.cliff")), 50);
  EXPECT_GT(total(field(bay, "out.beach")), 100 + 3 * total(field(island, "out.beach")));
  EXPECT_EQ(field(bay).at(0, 10, 100), field(bay, "land").at(0, 10, 100));
}

TEST_F(Landforms, ASeaIsLevelAndLeavesTheGroundAlone) {
  const std::string nodes = R"("ramp": {"type": "linear", "direction": 90, "amplitude": 200},
                               "out": {"type": "sea", "input": "ramp", "level": 50})";
  EXPECT_EQ(field(nodes), field(nodes, "ramp"));
  EXPECT_EQ(field(nodes, "out.water").at(0, 20, 7), 50);
  EXPECT_NEAR(field(nodes, "out.water").at(0, 120, 7), 120, 1e-3);
  EXPECT_NEAR(field(nodes, "out.depth").at(0, 20, 7), 30, 1e-3);
  EXPECT_EQ(field(nodes, "out.mask").at(0, 49, 7), 1);
  EXPECT_EQ(field(nodes, "out.mask").at(0, 51, 7), 0);
}

RC_GTEST_FIXTURE_PROP(Landforms, AStampIsItsSourceMovedTurnedAndScaled, ()) {
  const auto pick = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); };
  const int degrees = pick(-360, 360);
  const glm::dvec2 center(pick(-600, 600), pick(-600, 600));
  const glm::dvec3 scale = glm::dvec3(pick(3, 30), pick(3, 30), pick(3, 30)) / 10.0;
  const Image ground = bakery_.field(
      fmt::format(
          R"({{"size": [41, 33], "extent": [1000, 800], "nodes": {{"ramp": {{"type": "linear", "direction": 90, "amplitude": 100}},
      "out": {{"type": "stamp", "input": 7, "source": "ramp", "center": [{}, {}], "rotation": {}, "scale": [{}, {}, {}],
               "falloff": 0, "shape": "square"}}}}}})",
          center.x, center.y, degrees, scale.x, scale.y, scale.z),
      "out", pick(5, 50));
  const double angle = degrees * std::numbers::pi / 180;
  for (int y = 0; y < 33; ++y) {
    for (int x = 0; x < 41; ++x) {
      const glm::dvec2 place = glm::dvec2(x - 20, y - 16) * 25.0 - center;
      const double east = (place.x * std::cos(angle) + place.y * std::sin(angle)) / scale.x / 500;
      const double south = (place.y * std::cos(angle) - place.x * std::sin(angle)) / scale.z / 400;
      const double out = std::max(std::abs(east), std::abs(south));
      if (out > 1.001) RC_ASSERT(ground.at(0, x, y) == 7);
      if (out < 0.8) RC_ASSERT(std::abs(ground.at(0, x, y) - 7 - (east + 1) * 50 * scale.y) < 0.01);
    }
  }
}

TEST_F(Landforms, AStampBlendsAsItIsTold) {
  for (const auto& [blend, expected] :
       std::map<std::string, float>{{"add", 140}, {"subtract", 60}, {"max", 100}, {"min", 40}, {"replace", 40}}) {
    const Image ground = field(fmt::format(R"("flat": {{"type": "constant", "value": 60}}, "out": {{"type": "stamp",
        "input": 100, "source": "flat", "scale": 0.5, "offset": 10, "blend": "{}"}})",
                                           blend));
    EXPECT_EQ(ground.at(0, 100, 100), expected) << blend;
    EXPECT_EQ(ground.at(0, 140, 140), 100) << blend;
  }
}

TEST_F(Landforms, AStampedFileKeepsItsSizeRisesFromItsLowestPointAndLeavesTheMapAlone) {
  bakery_.write_grid("hill.asc", {21, 11}, [](int x, int /*y*/) { return 2000 + x; });
  const Image ground =
      bakery_.field(Value::parse(R"({"extent": 1024, "nodes": {"out": {"type": "stamp", "file": "hill.asc",
                                         "center": [100, 0], "falloff": 0, "shape": "square"}}})"));
  ASSERT_EQ(ground.rect().size(), (Size{1025, 1025}));
  EXPECT_NEAR(ground.at(0, 615, 512), 13, 1e-3);
  EXPECT_NEAR(ground.at(0, 622, 517), 20, 1e-3);
  EXPECT_EQ(ground.at(0, 623, 512), 0);
  EXPECT_EQ(ground.at(0, 615, 518), 0);
}

TEST_F(Landforms, EveryResultIsTheSameInAnyTiles) {
  for (const std::string type : {"volcano", "crater", "dunes", "mesa", "glacier", "coast", "snow"}) {
    const std::string text = fmt::format(R"({{"size": [83, 70], "extent": 3000, "nodes": {{"out": {{"type": "{}",
        "input": "hills"}}, "hills": {{"type": "fbm", "amplitude": 600}}}}}})",
                                         type);
    for (const std::string_view result : choices_of({.choices = node_type(type).extra_results})) {
      const std::string name = fmt::format("out.{}", result);
      const Image whole = bakery_.field(text, name, 4096);
      EXPECT_GT(highest(whole), 0) << type << " " << name;
      EXPECT_EQ(bakery_.field(text, name, 19), whole) << type << " " << name;
    }
  }
}

TEST_F(Landforms, KeysThatContradictEachOtherAreRefused) {
  EXPECT_THAT(bakery_.refusal(job(R"("out": {"type": "stamp"})")), HasSubstr(R"(either a "source" or a "file")"));
  EXPECT_THAT(bakery_.refusal(job(R"("out": {"type": "volcano", "height": 1, "summit": 2})")), HasSubstr("not both"));
  EXPECT_THAT(bakery_.refusal(job(R"("out": {"type": "volcano", "crater": 1900})")), HasSubstr("nodes.out.crater"));
}

}  // namespace
}  // namespace kiln
