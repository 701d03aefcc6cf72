#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <glm/geometric.hpp>
#include <glm/trigonometric.hpp>
#include <set>

#include "shaders/terrain/support/blue_noise.h"
#include "tests/terrain/scatter_table.h"

namespace kiln {
namespace {

using testing::HasSubstr;
using Rows = std::vector<ScatterRow>;

// On the level, between a point of the first and another of the second. It looks no farther than the limit.
double least_distance(const Rows& first, const Rows& second, double limit) {
  std::map<std::pair<double, double>, std::vector<const ScatterRow*>> cells;
  for (const ScatterRow& row : second)
    cells[{std::floor(row.position.x / limit), std::floor(row.position.z / limit)}].push_back(&row);
  double least = limit;
  for (const ScatterRow& row : first) {
    const glm::dvec3 cell = glm::floor(row.position / limit);
    for (int near = 0; near < 9; ++near) {
      const std::div_t step = std::div(near, 3);
      for (const ScatterRow* other : cells[{cell.x + step.rem - 1, cell.z + step.quot - 1}]) {
        const glm::dvec3 apart = other->position - row.position;
        if (other != &row) least = std::min(least, std::hypot(apart.x, apart.z));
      }
    }
  }
  return least;
}

std::set<std::array<double, 4>> plan_of(const Rows& rows) {
  std::set<std::array<double, 4>> plan;
  for (const ScatterRow& row : rows) plan.insert({row.position.x, row.position.z, row.scale, row.yaw});
  return plan;
}

int pick(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

class Scatter : public testing::Test {
 protected:
  // The node "out" has these keys, and stands on "land" unless they say otherwise.
  static std::string job(const std::string& keys, const std::string& nodes = "",
                         const std::string& map = R"("size": 65, "extent": 400)") {
    return fmt::format(
        R"({{"kind": "terrain", {}, "nodes": {{{}
        "land": {{"type": "fbm", "wavelength": 200, "amplitude": 60, "octaves": 3}},
        "out": {{"type": "scatter", {} {}}}}}, "outputs": [{{"node": "out", "file": "out.csv"}}{}]}})",
        map, nodes, keys.find("input") == std::string::npos ? R"("input": "land",)" : "", keys,
        nodes.find("\"other\"") == std::string::npos ? "" : R"(, {"node": "other", "file": "other.csv"})");
  }

  Rows points(const std::string& text, int tile = 0) {
    bakery_.bake(text, tile);
    return scatter_rows(bakery_, "out.csv");
  }

  Bakery bakery_;
};

TEST_F(Scatter, PointsFillTheMapAndStandOnItsGround) {
  const std::string text = job(R"("spacing": 40)", "", R"("size": [65, 33], "extent": [2000, 1000])");
  const Rows rows = points(text);
  EXPECT_THAT(bakery_.folder.read("out/out.csv"), testing::StartsWith("x,y,z,"));
  // Random packings of discs reach at most 0.7 of a square grid's count.
  EXPECT_NEAR(rows.size() / (50.0 * 25), 0.62, 0.05);
  const Image land = bakery_.field(text, "land");
  for (const ScatterRow& row : rows) {
    const glm::dvec2 place(row.position.x + 1000, row.position.z + 500);
    ASSERT_EQ(place, glm::clamp(place, {0, 0}, {2000, 1000}));
    ASSERT_NEAR(row.position.y, height_between_samples(land, {31.25, 31.25}, place), 0.002);
  }
}

TEST_F(Scatter, SpacingsHoldAcrossBlocksAndNoTileSizeChangesAPoint) {
  const auto property = [&] {
    // A long, thin map has several blocks and few points.
    const double spacing = pick(5, 3000) / 100.0;
    const double other_spacing = spacing * pick(7, 40) / 10;
    const double radius = spacing * pick(0, 15) / 10;
    glm::dvec2 extent = spacing * glm::dvec2{pick(400, 1200), pick(3, 6)};
    glm::ivec2 size{pick(0, 1) == 1 ? pick(1100, 2300) : pick(2, 90), pick(2, 6)};
    if (pick(0, 1) == 1) {
      std::swap(extent.x, extent.y);
      std::swap(size.x, size.y);
    }
    const std::string text = job(
        fmt::format(R"("spacing": {}, "avoid": ["other"], "lean": 1)", spacing),
        fmt::format(R"("other": {{"type": "scatter", "input": "land", "spacing": {}, "radius": {}, "density": 0.3}},)",
                    other_spacing, radius),
        fmt::format(R"("size": [{}, {}], "extent": [{}, {}], "origin": [{}, 77], "seed": {})", size.x, size.y, extent.x,
                    extent.y, pick(-100000, 100000), pick(0, 99)));
    RC_LOG() << text;
    const Rows rows = points(text);
    const Rows others = scatter_rows(bakery_, "other.csv");
    RC_ASSERT(!rows.empty() && !others.empty());
    RC_ASSERT(least_distance(rows, rows, spacing) >= spacing);
    RC_ASSERT(least_distance(others, others, other_spacing) >= other_spacing);
    RC_ASSERT(least_distance(rows, others, radius + spacing / 2) >= radius + spacing / 2);
    RC_ASSERT(rows == points(text, pick(7, 200)));
  };
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{},
                                rc::detail::TestParams{.seed = 2027, .maxSuccess = 25, .disableShrinking = true});
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

TEST_F(Scatter, ABakeOfAnotherSizeHasTheSamePoints) {
  const std::string other = R"("other": {"type": "scatter", "input": "land", "spacing": 30, "model": "house"},)";
  const std::string keys = R"("spacing": 6, "density": 0.6, "avoid": ["other"])";
  const Rows small = points(job(keys, other));
  // This has four blocks, where the small one has one.
  const Rows large = points(job(keys, other, R"("size": 1030, "extent": 400)"));
  EXPECT_GT(small.size(), 300);
  EXPECT_EQ(small.size(), large.size());
  EXPECT_EQ(plan_of(small), plan_of(large));
}

TEST_F(Scatter, NeighbouringMapsKeepTheSpacingAtTheirSeam) {
  Rows both = points(job(R"("spacing": 5)"));
  for (ScatterRow row : points(job(R"("spacing": 5)", "", R"("size": 65, "extent": 400, "origin": [400, 0])"))) {
    row.position.x += 400;
    both.push_back(row);
  }
  EXPECT_GE(least_distance(both, both, 5), 5);
}

TEST_F(Scatter, LowerDensityKeepsThatShareOfThePointsEvenlySpread) {
  const Rows all = points(job(R"("spacing": 4)"));
  const Rows few = points(job(R"("spacing": 4, "density": 0.1)"));
  EXPECT_NEAR(static_cast<double>(few.size()) / all.size(), 0.1, 0.01);
  EXPECT_TRUE(std::ranges::includes(plan_of(all), plan_of(few)));
  // Thinning at random would leave some neighbours 4 m apart.
  EXPECT_GT(least_distance(few, few, 20), 9);
  EXPECT_NE(plan_of(all), plan_of(points(job(R"("spacing": 4, "seed": 1)"))));
}

TEST_F(Scatter, RarePointsComeInTheirShareAndFormNoLattice) {
  // The noise repeats every 128 spacings, and has 10,000 sites. This map holds 400 of its squares.
  const Rows rows = points(job(R"("spacing": 1, "density": 0.00003)", "", R"("size": 9, "extent": 2560)"));
  EXPECT_NEAR(rows.size(), 0.00003 * 400 * 10'000, 40);
  std::set<std::pair<int, int>> places_in_square;
  for (const ScatterRow& row : rows)
    places_in_square.emplace(std::fmod(row.position.x + 1280, 128) / 16, std::fmod(row.position.z + 1280, 128) / 16);
  EXPECT_GT(places_in_square.size(), 30);
}

TEST_F(Scatter, MasksAndHeightsLeaveOutJustThePointsThatBreakThem) {
  const std::string masks = R"("high": {"type": "smoothstep", "input": "land", "from": -5, "to": 15},
                               "wet": {"type": "subtract", "a": 1, "b": "high"},)";
  const Rows all = points(job(R"("spacing": 4)"));
  Rows expected;
  std::ranges::copy_if(all, std::back_inserter(expected),
                       [](const ScatterRow& row) { return row.position.y >= -3 && row.position.y <= 9; });
  ASSERT_GT(expected.size(), 100);
  EXPECT_EQ(points(job(R"("spacing": 4, "min_height": -3, "max_height": 9)")), expected);

  const auto lowest = [](const Rows& rows) {
    return std::ranges::min(rows, {}, [](const ScatterRow& row) { return row.position.y; }).position.y;
  };
  const auto above = [](const Rows& rows) {
    return std::ranges::count_if(rows, [](const ScatterRow& row) { return row.position.y > 18; });
  };
  ASSERT_GT(above(all), 20);
  const Rows thinned = points(job(R"("spacing": 4, "density": "high")", masks));
  EXPECT_NEAR(lowest(thinned), -4, 2);
  EXPECT_EQ(above(thinned), above(all));
  const Rows dry = points(job(R"("spacing": 4, "exclude": ["wet"])", masks));
  EXPECT_NEAR(lowest(dry), 5, 0.5);
  EXPECT_EQ(above(dry), above(all));
}

TEST_F(Scatter, SlopesChooseTheGroundAndRocksLeanWithIt) {
  // Its slope is atan(x / 100), from its west edge.
  bakery_.write_grid("bowl.asc", {101, 41}, [](int x, int) { return x * x / 200.0; });
  const Rows rows = points(job(R"("input": "bowl", "spacing": 1, "model": "rock", "min_slope": 10, "max_slope": 30)",
                               R"("bowl": {"type": "import", "file": "bowl.asc"},)", R"("seed": 0)"));
  std::vector<double> slopes;
  for (const ScatterRow& row : rows) {
    const double grade = (row.position.x + 50) / 100;
    ASSERT_LT(glm::distance(row.up, glm::normalize(glm::dvec3(-grade, 1, 0))), 0.001);
    slopes.push_back(glm::degrees(std::atan(grade)));
  }
  ASSERT_FALSE(slopes.empty());
  EXPECT_NEAR(std::ranges::min(slopes), 10.1, 0.11);
  EXPECT_NEAR(std::ranges::max(slopes), 29.9, 0.11);
}

TEST_F(Scatter, ScalesAndRotationsCoverTheirRanges) {
  const Rows rows = points(job(R"("spacing": 8, "scale": [2, 3], "rotation": [-10, 20])"));
  std::set<double> scales;
  std::set<double> yaws;
  std::set<int> variants;
  for (const ScatterRow& row : rows) {
    scales.insert(row.scale);
    yaws.insert(std::remainder(row.yaw, 360));
    variants.insert(row.variant);
    ASSERT_EQ(row.up, glm::dvec3(0, 1, 0));
  }
  EXPECT_THAT(variants, testing::ElementsAre(0, 1, 2, 3));
  EXPECT_NEAR(*scales.begin(), 2.01, 0.011);
  EXPECT_NEAR(*scales.rbegin(), 2.99, 0.011);
  EXPECT_NEAR(*yaws.begin(), -9.9, 0.11);
  EXPECT_NEAR(*yaws.rbegin(), 19.9, 0.11);
}

TEST_F(Scatter, ASpeciesOfTheSameSpacingFillsEveryGap) {
  const size_t sites = points(job(R"("spacing": 6)")).size();
  const Rows rest = points(job(R"("spacing": 6, "model": "broadleaf", "avoid": ["other"])",
                               R"("other": {"type": "scatter", "input": "land", "spacing": 6, "density": 0.4},)"));
  EXPECT_EQ(rest.size() + scatter_rows(bakery_, "other.csv").size(), sites);
}

TEST_F(Scatter, AThirdSpeciesFillsWhatTwoLeaveWhicheverItNamesFirst) {
  const size_t sites = points(job(R"("spacing": 6)")).size();
  const std::string first = R"("first": {"type": "scatter", "input": "land", "spacing": 6, "density": 0.4},)";
  const size_t taken = points(job(R"("spacing": 6, "density": 0.4)")).size();
  const Rows rest = points(job(R"("spacing": 6, "model": "bush", "avoid": ["other", "first"])", first + R"(
      "other": {"type": "scatter", "input": "land", "spacing": 6, "model": "rock", "density": 0.5, "avoid": ["first"]},)"));
  EXPECT_EQ(taken + scatter_rows(bakery_, "other.csv").size() + rest.size(), sites);
}

TEST_F(Scatter, AvoidingHousesRemovesTheTreesNearThemAndChangesNoOther) {
  Rows expected = points(job(R"("spacing": 4, "density": 0.3)"));
  const size_t all = expected.size();
  const Rows rest = points(job(R"("spacing": 4, "density": 0.3, "avoid": ["other"])",
                               R"("other": {"type": "scatter", "input": "land", "spacing": 90, "radius": 10},)"));
  const Rows houses = scatter_rows(bakery_, "other.csv");
  std::erase_if(expected, [&](const ScatterRow& row) { return least_distance({row}, houses, 12) < 12; });
  EXPECT_LT(expected.size(), all);
  EXPECT_EQ(rest, expected);
}

TEST_F(Scatter, TheLimitCountsThePointsThatAMapReallyHas) {
  EXPECT_NEAR(points(job(R"("spacing": 4)")).size() / (100.0 * 100), kBlueNoiseDensity, 0.01);
}

TEST_F(Scatter, MistakesAreRefusedWithTheirPlace) {
  const std::string other = R"("other": {"type": "scatter", "input": "land"},)";
  const auto refusal = [&](const std::string& keys) { return bakery_.refusal(job(keys, other)); };
  EXPECT_THAT(refusal(R"("avoid": ["other", "land"])"), HasSubstr(R"(out.avoid[1]: "land" is not a scatter node)"));
  EXPECT_THAT(refusal(R"("exclude": ["other"])"), HasSubstr(R"(out.exclude[0]: "other" is a set of points)"));
  EXPECT_THAT(refusal(R"("avoid": ["out"])"), HasSubstr("cycle"));
  EXPECT_THAT(refusal(R"("min_height": 9, "max_height": 3)"), HasSubstr("out.min_height: it is more than"));
  EXPECT_THAT(bakery_.refusal(job(R"("spacing": 0.1)", "", R"("size": 9, "extent": 9000)")),
              HasSubstr("over 500 million points"));
  std::string as_map = job(R"("spacing": 9)");
  as_map.replace(as_map.find(".csv"), 4, ".png");
  EXPECT_THAT(bakery_.refusal(as_map), HasSubstr("go in a .csv or a .glb"));
}

}  // namespace
}  // namespace kiln
