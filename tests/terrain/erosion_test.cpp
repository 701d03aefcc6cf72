#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "plan/terrain/stage_list.h"
#include "shaders/kernels.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

std::string hills(int size, std::string_view more = "") {
  return fmt::format(R"({{"size": {}, "extent": 6000, "seed": 4, "nodes": {{
      "hills": {{"type": "fbm", "wavelength": 1500, "amplitude": 900}},
      "out": {{"type": "erode", "input": "hills", "resolution": 129{}}}}}}})",
                     size, more);
}

// The mean depth of the lakes that rain would leave above the sea.
double ponding(const Image& height, float sea_level = -1e9F) {
  const Rect rect = height.rect();
  using Cell = std::tuple<float, int, int>;
  std::priority_queue<Cell, std::vector<Cell>, std::greater<>> shore;
  Image reached(rect.grown(1, 1), 1);
  for (int y = -1; y <= rect.height; ++y) {
    for (int x = -1; x <= rect.width; ++x) {
      if (x >= 0 && y >= 0 && x < rect.width && y < rect.height && height.at(0, x, y) > sea_level) continue;
      reached.at(0, x, y) = 1;
      shore.emplace(sea_level, x, y);
    }
  }
  double depths = 0;
  while (!shore.empty()) {
    const auto [level, column, row] = shore.top();
    shore.pop();
    const Rect around = Rect{column - 1, row - 1, 3, 3}.intersection(rect);
    for (int y = around.y; y < around.bottom(); ++y) {
      for (int x = around.x; x < around.right(); ++x) {
        if (std::exchange(reached.at(0, x, y), 1) == 1) continue;
        depths += std::max(level - height.at(0, x, y), 0.0F);
        shore.emplace(std::max(level, height.at(0, x, y)), x, y);
      }
    }
  }
  return depths / static_cast<double>(rect.size().area());
}

// Of a small map with the samples of a larger one that lie on the same spots.
double correlation(const Image& small, const Image& large) {
  const int step = (large.rect().width - 1) / (small.rect().width - 1);
  std::array<double, 6> sums{};
  for (int y = 0; y < small.rect().height; ++y) {
    for (int x = 0; x < small.rect().width; ++x) {
      const double a = small.at(0, x, y);
      const double b = large.at(0, x * step, y * step);
      sums = {sums[0] + 1, sums[1] + a, sums[2] + b, sums[3] + a * a, sums[4] + b * b, sums[5] + a * b};
    }
  }
  const auto [n, a, b, aa, bb, ab] = sums;
  return (n * ab - a * b) / std::sqrt((n * aa - a * a) * (n * bb - b * b));
}

TEST(TerrainErosion, ValleysDrainToTheEdge) {
  Bakery bakery;
  const double before = ponding(bakery.field(hills(129), "hills"));
  ASSERT_GT(before, 10);
  EXPECT_EQ(ponding(bakery.field(hills(129))), 0);
}

TEST(TerrainErosion, NeitherFinerLevelsNorResamplingLeaveAPit) {
  Bakery bakery;
  for (const int size : {65, 125, 257, 505, 601}) EXPECT_EQ(ponding(bakery.field(hills(size))), 0) << size;
  EXPECT_EQ(ponding(bakery.field(hills(300, R"(, "sea_level": -100)"), "out", 64), -100), 0);
}

TEST(TerrainErosion, APresetOfAnotherSizeStillDrains) {
  Bakery bakery;
  const Value preset = Value::parse(R"([{"node": "out", "preset": "godot", "size": 200}])");
  bakery.bake(Value::parse(hills(257)).with("outputs", preset).dump());
  const std::string back = R"({"extent": 1, "nodes": {"out": {"type": "import", "file": "out/godot/height.exr"}}})";
  EXPECT_EQ(ponding(bakery.field(back)), 0);
}

TEST(TerrainResampling, AnImportGainsNoPitAndKeepsItsOwn) {
  Bakery bakery;
  const auto valley = [](int x, int y) { return x + y + 30 * std::min(std::abs(x - y), 8); };
  bakery.write_grid("valley.asc", {65, 65}, valley);
  bakery.write_grid("crater.asc", {65, 65}, [](int x, int y) { return std::min(std::hypot(x - 30, y - 34), 20.0); });
  for (const int size : {50, 129, 253}) {
    const auto resampled = [&](const char* file) {
      return bakery.field(
          fmt::format(R"({{"size": {}, "nodes": {{"out": {{"type": "import", "file": "{}"}}}}}})", size, file));
    };
    EXPECT_EQ(ponding(resampled("valley.asc")), 0) << size;
    // The volume of a cone, over the map's area.
    EXPECT_NEAR(ponding(resampled("crater.asc")), 8378.0 / (64 * 64), 0.1) << size;
  }
}

TEST(TerrainResampling, DepressionsAreFilledNoHigherThanTheyMustBeInBlocksOfAnySize) {
  EXPECT_TRUE(rc::check([] {
    const auto pick = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); };
    Image ground({0, 0, pick(2, 40), pick(2, 40)}, 1);
    const int steps = pick(1, 30);
    for (int y = 0; y < ground.rect().height; ++y) {
      for (int x = 0; x < ground.rect().width; ++x) ground.at(0, x, y) = static_cast<float>(pick(-steps, steps));
    }
    MemoryBlobs blobs;
    Plan plan;
    plan.add({.tiling = {ground.rect().size(), ground.rect().size()}, .given_tiles = {blobs.put(ground.encode())}});
    StageList(plan, {pick(1, 45)}).fill_depressions({0}, {}, "fill");
    const Image filled = run_plan(plan, blobs, run_terrain_kernel).back().read(ground.rect());
    // Ground that drains, and took just the volume of the lakes, is the lakes' surface.
    double added = 0;
    for (int y = 0; y < ground.rect().height; ++y) {
      for (int x = 0; x < ground.rect().width; ++x) added += std::abs(filled.at(0, x, y) - ground.at(0, x, y));
    }
    RC_ASSERT(ponding(filled) == 0);
    RC_ASSERT(added / static_cast<double>(ground.rect().size().area()) == ponding(ground));
  }));
}

TEST(TerrainErosion, RiversEndAtTheSeaAndTheCoastStays) {
  Bakery bakery;
  const Image before = bakery.field(hills(129), "hills");
  const Image after = bakery.field(hills(129, R"(, "sea_level": -100, "deposition": 0)"));
  EXPECT_EQ(ponding(after, -100), 0);
  const std::vector<float> was = cells_of(before);
  const std::vector<float> is = cells_of(after);
  int moved = 0;
  for (size_t cell = 0; cell < was.size(); ++cell) moved += (was[cell] <= -100) != (is[cell] <= -100) ? 1 : 0;
  EXPECT_LT(moved, was.size() / 50);
}

TEST(TerrainErosion, APreviewHasTheSameMountainsAndRivers) {
  Bakery bakery;
  EXPECT_GT(correlation(bakery.field(hills(129)), bakery.field(hills(1025))), 0.99);
  const Image preview = bakery.field(hills(129), "out.flow");
  const Image full = bakery.field(hills(1025), "out.flow");
  int rivers = 0;
  for (int y = 1; y < 128; ++y) {
    for (int x = 1; x < 128; ++x) {
      if (preview.at(0, x, y) < 0.6) continue;
      ++rivers;
      Image around({8 * x - 8, 8 * y - 8, 17, 17}, 1);
      around.paste(full);
      EXPECT_GT(std::ranges::max(cells_of(around)), 0.45) << x << ", " << y;
    }
  }
  EXPECT_GT(rivers, 100);
}

TEST(TerrainErosion, WearAndSedimentAccountForTheChange) {
  Bakery bakery;
  const auto cells = [&](const std::string& node) { return cells_of(bakery.field(hills(257), node)); };
  const std::vector<float> before = cells("hills");
  const std::vector<float> after = cells("out");
  const std::vector<float> wear = cells("out.wear");
  const std::vector<float> sediment = cells("out.sediment");
  for (size_t cell = 0; cell < before.size(); ++cell) {
    ASSERT_GE(std::min(wear[cell], sediment[cell]), 0);
    if (wear[cell] > 0) {
      ASSERT_NEAR(before[cell] - wear[cell] + sediment[cell], after[cell], 1e-3);
    }
  }
  EXPECT_GT(std::ranges::max(wear), 100);
  EXPECT_GT(std::ranges::max(sediment), 10);
}

TEST(TerrainErosion, LevelGroundStaysNearlyLevel) {
  Bakery bakery;
  const Image ground =
      bakery.field(std::string(R"({"size": 129, "extent": 1000, "nodes": {"flat": {"type": "constant", "value": 50},
      "out": {"type": "erode", "input": "flat", "resolution": 65}}})"));
  EXPECT_THAT(cells_of(ground), testing::Each(testing::FloatNear(50, 3)));
}

}  // namespace
}  // namespace kiln
