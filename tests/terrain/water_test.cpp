#include <queue>

#include "tests/terrain/lines_fixture.h"

namespace kiln {
namespace {

class Water : public LinesFixture {
 protected:
  // A bowl of 300 m radius on a plain, with its rim at 0.
  static constexpr const char* kBowl = R"("radial", "radius": 300, "amplitude": -30, "smooth": false)";
};

template <class Visit>
void for_each_neighbour(const Rect& rect, glm::ivec2 cell, const Visit& visit) {
  for (int k = 0; k < kNeighbourCount; ++k) {
    const Rect other{cell.x + kNeighbourX[k], cell.y + kNeighbourY[k], 1, 1};
    if (!other.intersection(rect).empty()) visit(other.x, other.y);
  }
}

// Rain's level at each cell, by flooding the whole map from its edge.
Image flooded(const Image& ground) {
  const Rect rect = ground.rect();
  Image water = ground;
  Image reached(rect, 1);
  using Cell = std::tuple<float, int, int>;
  std::priority_queue<Cell, std::vector<Cell>, std::greater<>> shore;
  const auto reach = [&](float level, int x, int y) {
    if (std::exchange(reached.at(0, x, y), 1) == 0)
      shore.emplace(water.at(0, x, y) = std::max(level, ground.at(0, x, y)), x, y);
  };
  for (int y = 0; y < rect.height; ++y) {
    for (int x = 0; x < rect.width; ++x) {
      if (x % (rect.width - 1) == 0 || y % (rect.height - 1) == 0) reach(-1e9F, x, y);
    }
  }
  while (!shore.empty()) {
    const Cell lowest = shore.top();
    shore.pop();
    for_each_neighbour(rect, {std::get<1>(lowest), std::get<2>(lowest)},
                       [&](int x, int y) { reach(std::get<0>(lowest), x, y); });
  }
  return water;
}

Image without_small_pools(const Image& ground, const Image& water, double least_cells, float least_depth) {
  Image kept = ground;
  Image seen(ground.rect(), 1);
  std::vector<glm::ivec2> pool;
  float depth = 0;
  const auto add = [&](int x, int y) {
    if (water.at(0, x, y) == ground.at(0, x, y) || std::exchange(seen.at(0, x, y), 1) == 1) return;
    pool.emplace_back(x, y);
    depth = std::max(depth, water.at(0, x, y) - ground.at(0, x, y));
  };
  for (int cell = 0; cell < ground.rect().size().area(); ++cell, pool.clear(), depth = 0) {
    add(cell % ground.rect().width, cell / ground.rect().width);
    for (size_t next = 0; next < pool.size();) for_each_neighbour(ground.rect(), pool[next++], add);
    if (static_cast<double>(pool.size()) < least_cells || depth < least_depth) continue;
    for (const glm::ivec2 wet : pool) kept.at(0, wet.x, wet.y) = water.at(0, wet.x, wet.y);
  }
  return kept;
}

RC_GTEST_FIXTURE_PROP(Water, LakesStandAtTheirOutletsAndSmallOnesStayDryInAnyTiles, ()) {
  pick_map();
  tile_ = pick(5, 40);
  // Terraces make many pools of one level.
  if (pick(0, 1) == 1) {
    other_nodes_ = fmt::format(R"("hills": {{"type": {}}},)", land_);
    land_ = R"("terrace", "input": "hills", "step": 10)";
  }
  const double area = pick(0, 200) * pick(0, 200) + 0.5;
  const auto depth = static_cast<float>(pick(0, 4) * pick(0, 4));
  const std::string lakes = fmt::format(R"("lakes", "min_area": {}, "min_depth": {})", area, depth);
  const Image ground = baked(lakes).cells;
  const double cell_area = kExtent * kExtent / ((size_.width - 1) * (size_.height - 1));
  RC_ASSERT(cells_of(baked(lakes, "out.water").cells) ==
            cells_of(without_small_pools(ground, flooded(ground), area / cell_area, depth)));
}

TEST_F(Water, ALakeHasADepthAMaskAShoreAndAnOutline) {
  land_ = kBowl;
  const std::string lakes = R"("lakes", "shore": 60)";
  EXPECT_EQ(baked(lakes).cells, baked(lakes, "land").cells);
  EXPECT_NEAR(baked(lakes, "out.depth")({150, 0}), 15, 0.001);
  const Baked mask = baked(lakes, "out.mask");
  EXPECT_EQ(mask({0, 290}), 1);
  EXPECT_EQ(mask({0, 310}), 0);
  const Baked shore = baked(lakes, "out.shore");
  EXPECT_EQ(shore({290, 0}), 1);
  for (const glm::dvec2 way : {glm::dvec2(1, 0), glm::dvec2(0, -1), glm::dvec2(0.6, 0.8)}) {
    for (const double radius : {265, 335}) EXPECT_NEAR(shore(way * radius), 0.5, 0.2);
    for (const double radius : {220, 380}) EXPECT_EQ(shore(way * radius), 0);
  }
  const std::vector<Polyline> outlines = exported_lines(lakes);
  ASSERT_EQ(outlines.size(), 1U);
  EXPECT_EQ(outlines[0].front().place, outlines[0].back().place);
  double area = 0;
  for (size_t i = 1; i < outlines[0].size(); ++i)
    area += (outlines[0][i - 1].place.x - outlines[0][i].place.x) *
            (outlines[0][i - 1].place.y + outlines[0][i].place.y) / 2;
  // Within half a cell of the rim.
  EXPECT_NEAR(std::sqrt(std::abs(area) / 3.1416), 300, 5);
  for (const Station& station : outlines[0]) EXPECT_NEAR(glm::length(station.place), 300, 10);
  EXPECT_EQ(baked(R"("lakes", "sea_level": -5)", "out.mask")({0, 0}), 0);
}

RC_GTEST_FIXTURE_PROP(Water, ARiverNeverRisesAndLiesAboveItsBedInAnyTiles, ()) {
  pick_map();
  const glm::dvec2 source = pick_place();
  const glm::dvec2 mouth = pick_place();
  RC_PRE(source != mouth);
  const std::string river =
      fmt::format(R"("river", "points": [{}, {}], "width": {})", text_of(source), text_of(mouth), pick(2, 90));
  const Baked bed = baked(river);
  const Baked water = baked(river, "out.water");
  double level = water(source);
  const Polyline line = subdivided({{{source}, {mouth}}}, 3, false)[0];
  for (const Station& station : line) {
    RC_ASSERT(water(station.place) <= level + 1e-3);
    RC_ASSERT(water(station.place) > bed(station.place));
    level = std::min(level, water(station.place));
  }
}

RC_GTEST_FIXTURE_PROP(Water, ARiverNeverRisesInSharpBends, ()) {
  pick_map();
  Polyline line;
  for (const int z : {-400, 0, 400}) line.push_back({glm::dvec2(pick(-900, 900), z)});
  const Baked water = baked(fmt::format(R"("river", "smooth": false, "points": [{}, {}, {}])", text_of(line[0].place),
                                        text_of(line[1].place), text_of(line[2].place)),
                            "out.water");
  line = subdivided({line}, 3, false)[0];
  for (size_t i = 1; i < line.size(); ++i) RC_ASSERT(water(line[i].place) <= water(line[i - 1].place) + 1e-3);
}

TEST_F(Water, AMeanderingRiverRunsDownhillBetweenItsBanks) {
  land_ = R"("fbm", "wavelength": 900, "amplitude": 30)";
  size_ = {801, 801};
  tile_ = 200;
  const std::string river = R"("river", "points": [[0, -900], [0, 900]], "meander": 3, "widening": 1.5)";
  const Polyline line = exported_lines(river).at(0);
  EXPECT_GT(distances_along(line).back(), 2000);
  EXPECT_EQ(line.back().width, 30);
  const Baked water = baked(river, "out.water");
  const Baked depth = baked(river, "out.depth");
  for (size_t i = 1; i < line.size(); ++i) {
    ASSERT_LE(water(line[i].place), water(line[i - 1].place) + 1e-3);
    ASSERT_NEAR(depth(line[i].place), 2, 0.3);
  }
  const Rect map = water.cells.rect();
  for (int cell = 0; cell < map.size().area(); ++cell) {
    const glm::ivec2 at(cell % map.width, cell / map.width);
    if (depth.cells.at(0, at.x, at.y) == 0) continue;
    // No dry ground beside it is lower, by more than the river falls.
    for_each_neighbour(map, at,
                       [&](int x, int y) { ASSERT_GT(water.cells.at(0, x, y), water.cells.at(0, at.x, at.y) - 0.7); });
  }
}

TEST_F(Water, ARiverRunsThroughALakeWithoutDrainingIt) {
  land_ = kBowl;
  other_nodes_ = R"("lakes": {"type": "lakes", "input": "land"},)";
  const std::string river = R"("river", "points": [[0, -900], [0, 900]])";
  EXPECT_LT(baked(river, "out.water")({0, 600}), -29);
  const std::string through = river + R"(, "standing_water": "lakes.water")";
  const Baked water = baked(through, "out.water");
  EXPECT_EQ(water({0, 0}), 0);
  EXPECT_NEAR(water({0, 600}), -0.8, 0.01);
  EXPECT_EQ(baked(through)({50, 0}), baked(through, "land")({50, 0}));
  // The lake's water is not the river's too.
  const Baked mask = baked(through, "out.mask");
  EXPECT_EQ(mask({0, 280}), 0);
  EXPECT_EQ(mask({0, 310}), 1);
}

TEST_F(Water, RiversThatCrossOrBranchAreOnOneLevelThere) {
  land_ = R"("linear", "direction": 0, "length": 2000, "amplitude": 100)";
  // The second line starts low, and so is deep in a gorge when it crosses the first.
  const std::string rivers = R"("river", "smooth": false, "lines": [{"points": [[0, -900], [0, 900]]},
      {"points": [[-800, 300], [800, -900]]}, {"points": [[0, 0], [600, 900]]}])";
  const Baked water = baked(rivers, "out.water");
  for (const Polyline& line : exported_lines(rivers)) {
    for (size_t i = 1; i < line.size(); ++i)
      ASSERT_LE(water(line[i].place), water(line[i - 1].place) + 0.3) << describe_place(line[i].place);
  }
}

TEST_F(Water, StreamsOfErodedLandWidenAndFallUntilTheyJoinOrLeave) {
  other_nodes_ = R"("hills": {"type": "fbm", "wavelength": 1500, "amplitude": 400},)";
  land_ = R"("erode", "input": "hills", "resolution": 65)";
  const std::string rivers = R"("rivers", "flow": "land.flow")";
  const std::vector<Polyline> streams = exported_lines(rivers);
  ASSERT_GT(streams.size(), 8U);
  const Baked depth = baked(rivers, "out.depth");
  const Baked flow = baked(rivers, "land.flow");
  std::vector<Station> earlier;
  double widest = 0;
  double total_flow = 0;
  for (const Polyline& stream : streams) {
    for (size_t i = 1; i < stream.size(); ++i) {
      ASSERT_LE(stream[i].height, stream[i - 1].height);
      ASSERT_GE(stream[i].width, stream[i - 1].width);
      ASSERT_GT(depth(stream[i].place), 0);
      total_flow += flow(stream[i].place);
    }
    const Station& mouth = stream.back();
    widest = std::max(widest, mouth.width);
    const auto meets = [&](const Station& other) { return other.place == mouth.place && other.height == mouth.height; };
    EXPECT_TRUE(std::max(std::abs(mouth.place.x), std::abs(mouth.place.y)) > 999 ||
                std::ranges::any_of(earlier, meets));
    earlier.insert(earlier.end(), stream.begin(), stream.end());
  }
  EXPECT_GT(widest, 10);
  EXPECT_GT(total_flow / static_cast<double>(earlier.size()), 0.4);
}

TEST_F(Water, ItsMeshCoversTheWaterAndLittleElse) {
  land_ = kBowl;
  const Value manifest = bakery_.bake(job(R"("lakes")", R"({"node": "out.water", "file": "lake.obj"},
                                                           {"node": "out.water", "file": "lake.glb", "tile": 51})"));
  EXPECT_EQ(manifest["outputs"].items().at(0)["content"], "mesh");
  std::istringstream mesh(bakery_.folder.read("out/lake.obj"));
  std::vector<glm::dvec3> vertices;
  double area = 0;
  for (std::string word; mesh >> word;) {
    if (glm::dvec3 at; word == "v" && mesh >> at.x >> at.y >> at.z) vertices.push_back(at);
    if (std::array<std::string, 3> corners; word == "f" && mesh >> corners[0] >> corners[1] >> corners[2]) {
      const auto corner = [&](int k) { return vertices.at(std::stoi(corners.at(k)) - 1); };
      area += glm::cross(corner(1) - corner(0), corner(2) - corner(0)).y / 2;
    }
  }
  EXPECT_NEAR(area, 3.1416 * 305 * 305, 6000);
  EXPECT_LT(vertices.size(), 300U);
  for (const glm::dvec3 vertex : vertices) EXPECT_EQ(vertex.y, 0);
  EXPECT_THAT(bakery_.folder.read("out/lake_x1_y1.glb"),
              testing::AllOf(testing::HasSubstr("POSITION"), testing::HasSubstr(R"("name":"water")")));
  EXPECT_THAT(bakery_.folder.read("out/lake_x0_y0.glb"), testing::Not(testing::HasSubstr("POSITION")));
}

}  // namespace
}  // namespace kiln
