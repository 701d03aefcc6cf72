#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "shaders/families.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

// In these, $ stands for an earlier number, % for an earlier colour, and # for a length in metres. None can make a NaN.
constexpr auto kNumberNodes = std::to_array<std::string_view>({
    R"("constant", "value": #)",
    R"("gradient", "wavelength": #, "amplitude": $)",
    R"("simplex", "wavelength": #, "amplitude": 40)",
    R"("fbm", "wavelength": #, "amplitude": 200)",
    R"("ridged", "wavelength": #, "amplitude": 100, "lacunarity": 2.3)",
    R"("billow", "wavelength": #, "amplitude": 100, "octaves": 3)",
    R"("cellular", "wavelength": #, "amplitude": 50, "pattern": "edges")",
    R"("warp", "input": $, "distance": #, "wavelength": #)",
    R"("warp", "input": $, "distance": #, "mask": $)",
    R"("radial", "radius": #, "amplitude": $)",
    R"("linear", "direction": 33, "amplitude": 300)",
    R"("import", "file": "gaps.asc")",
    R"("add", "a": $, "b": $)",
    R"("subtract", "a": $, "b": $)",
    R"("multiply", "a": $, "b": 0.3)",
    R"("divide", "a": $, "b": 3)",
    R"("power", "a": 1.001, "b": "base")",
    R"("min", "a": $, "b": $)",
    R"("max", "a": $, "b": $)",
    R"("equal", "a": $, "b": $, "tolerance": 20)",
    R"("mix", "a": $, "b": $, "amount": $)",
    R"("adjust", "input": $, "invert": true, "offset": $, "clamp": [-90, 300], "mask": $)",
    R"("smoothstep", "input": $, "from": $, "to": 80)",
    R"("curve", "input": $, "points": [[-50, 0], [0, 30], [90, 200]])",
    R"("terrace", "input": $, "step": 17, "variation": 1, "offset": $)",
    R"("blur", "input": $, "radius": #)",
    R"("blur", "input": $, "radius": #, "mask": $)",
    R"("slope", "input": $)",
    R"("curvature", "input": $)",
    R"("hillshade", "input": $)",
    R"("thermal", "input": $, "angle": $, "distance": #)",
    R"("wind", "input": $, "distance": #, "direction": 200)",
    R"("normalize", "input": $, "range": [0, 250])",
    R"("road", "input": $, "points": [[-140, 20], [0, -90], [30, 140]])",
    R"("river", "input": $, "points": [[-140, 20], [0, -90], [30, 140]], "meander": 1, "standing_water": $)",
    R"("rivers", "input": $, "flow": $)",
    R"("lakes", "input": $, "min_area": #)",
    R"("pad", "input": $, "points": [[-140, 20], [0, -90], [30, 140]])",
    R"("ridge", "input": $, "points": [[-140, 20], [30, 140]], "width": #)",
    R"("valley", "input": $, "points": [[-140, 20], [30, 140]], "width": #)",
    R"("erode", "input": $, "resolution": 17, "strength": $)",
    R"("erode", "input": $, "resolution": 21, "sea_level": 0, "mask": $)",
    R"("erode", "input": $, "resolution": 17, "keep": $)",
    R"("import", "file": "gaps.asc", "detail": 0.5, "stretch": true)",
    R"("stamp", "input": $, "source": $, "center": [#, -#], "rotation": 37, "size": [#, #], "scale": 2)",
    R"("stamp", "input": $, "file": "gaps.asc", "rotation": -110, "scale": 14, "falloff": 0, "shape": "square")",
    R"("volcano", "input": $, "center": [#, 0], "radius": #)",
    R"("crater", "input": $, "radius": #, "peak": 0.4)",
    R"("dunes", "input": $, "wavelength": #, "sand": $)",
    R"("mesa", "input": $, "wavelength": #, "cover": $)",
    R"("glacier", "input": $, "width": 4#)",
    R"("coast", "input": $, "retreat": #, "sea_level": 10)",
    R"("sea", "input": $, "level": #)",
    R"("snow", "input": $, "distance": #, "snow_line": 0)",
    R"("include", "look": "desert", "with": {"ground": $, "wavelength": #})",
    R"("occlusion", "input": $, "distance": #)",
});
constexpr auto kColorNodes = std::to_array<std::string_view>({
    R"("color", "color": [0.1, 0.2, 0.3])",
    R"("ramp", "input": $, "colors": [[1, 0, 0], [0, 1, 0]])",
    R"("normal", "input": $)",
    R"("landcover", "input": $, "grass": %, "snow_line": 0)",
    R"("lightmap", "input": $, "distance": #)",
    R"("multiply", "a": %, "b": $)",
    R"("blur", "input": %, "radius": #)",
    R"("warp", "input": %, "distance": #)",
});

int pick(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

// A chain of nodes, each of which mostly reads the one before.
class RandomJob {
 public:
  // The graph has the pattern with this index, so that a run covers them all.
  explicit RandomJob(size_t featured) {
    for (int count = pick(0, 3); count > 0; --count) add_number(kNumberNodes[pick(0, std::size(kNumberNodes) - 1)]);
    featured %= std::size(kNumberNodes) + std::size(kColorNodes);
    if (featured < std::size(kNumberNodes)) {
      add_number(kNumberNodes[featured]);
      if (pick(0, 1) == 1) add_number(kNumberNodes[pick(0, std::size(kNumberNodes) - 1)]);
      add("out", R"("add", "a": ")" + numbers_.back() + R"(", "b": $)");
    } else {
      add("out", kColorNodes[featured - std::size(kNumberNodes)]);
    }
    text_ =
        fmt::format(R"({{"size": [{}, {}], "extent": [{}, {}], "origin": [{}, -300], "seed": {}, "nodes": {{{}}}}})",
                    pick(2, 70), pick(2, 70), pick(300, 2000), pick(300, 2000), pick(0, 1000000), pick(0, 99), nodes_);
  }

  const std::string& text() const { return text_; }

 private:
  void add_number(std::string_view pattern) {
    const std::string name = fmt::format("n{}", numbers_.size());
    add(name, pattern);
    if (pattern.starts_with(R"("erode")") && pick(0, 1) == 1)
      numbers_.push_back(name + (pick(0, 1) == 1 ? ".flow" : ".wear"));
    if ((pattern.starts_with(R"("river)") || pattern.starts_with(R"("lakes")")) && pick(0, 1) == 1) {
      numbers_.push_back(name + (pick(0, 1) == 1 ? ".water" : ".shore"));
      return;
    }
    numbers_.push_back(name);
  }

  void add(const std::string& name, std::string_view pattern) {
    nodes_ += fmt::format(R"(, "{}": {{"type": )", name);
    for (const char letter : pattern) {
      const int last = static_cast<int>(numbers_.size()) - 1;
      if (letter == '$') {
        nodes_ += '"' + numbers_[std::min(pick(0, 2 * last), last)] + '"';
      } else if (letter == '#') {
        nodes_ += std::to_string(pick(1, 30) * pick(1, 30));
      } else {
        nodes_ += letter == '%' ? R"("paint")" : std::string(1, letter);
      }
    }
    nodes_ += '}';
  }

  std::vector<std::string> numbers_{"base"};
  std::string nodes_ = R"("base": {"type": "fbm", "wavelength": 400, "amplitude": 300},
                          "paint": {"type": "ramp", "input": "base", "colors": [[1, 0, 0], [0, 1, 1]]})";
  std::string text_;
};

class TerrainExactness : public testing::Test {
 protected:
  TerrainExactness() {
    bakery_.write_grid("gaps.asc", {45, 31},
                       [](int x, int y) { return x > 9 && x < 30 && y % 16 < 9 ? -9999 : x * y % 97; });
  }

  static void for_random_jobs(int count, const std::function<void(const std::string& job)>& check) {
    size_t made = 0;
    const auto result =
        rc::detail::checkTestable([&] { check(RandomJob(made++).text()); }, rc::detail::TestMetadata{},
                                  rc::detail::TestParams{.seed = 2024, .maxSuccess = count, .disableShrinking = true});
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
  }

  bool tiled_equals_whole(const std::string& job, int tile) {
    return bakery_.field(job, "out", tile) == bakery_.field(job, "out", 4096);
  }

  Bakery bakery_;
};

TEST_F(TerrainExactness, TheRandomGraphsUseEveryNode) {
  std::set<std::string_view> used;
  for (const auto patterns :
       {std::span<const std::string_view>(kNumberNodes), std::span<const std::string_view>(kColorNodes)}) {
    for (const std::string_view pattern : patterns) used.insert(pattern.substr(1, pattern.find('"', 1) - 1));
  }
  // It gives points, which have their own tests of exactness.
  used.insert("scatter");
  for (const Declaration* node : terrain_node_family()) EXPECT_TRUE(used.contains(node->name)) << node->name;
}

TEST_F(TerrainExactness, TiledEqualsWhole) {
  for_random_jobs(440, [&](const std::string& job) {
    const int tile = pick(0, 1) == 1 ? pick(3, 15) : pick(16, 67);
    RC_LOG() << "tile " << tile << " of " << job;
    RC_ASSERT(tiled_equals_whole(job, tile));
  });
}

TEST_F(TerrainExactness, AHaloOneCellShortShowsSeams) {
  const auto job = [](std::string_view node) {
    return fmt::format(R"({{"size": 40, "extent": 390, "nodes": {{"out": {{"input": "hills", "type": {}}},
        "hills": {{"type": "fbm", "wavelength": 60, "amplitude": 300}}}}}})",
                       node);
  };
  for (const char* node : {R"("slope")", R"("curvature")", R"("blur", "radius": 10)", R"("thermal", "distance": 14)"}) {
    bakery_.tamper = {};
    EXPECT_TRUE(tiled_equals_whole(job(node), 13)) << node;
    // Without its outermost cells, a tile could only repeat the next ones.
    bakery_.tamper = [](const KernelCall& call, Image& input) {
      if (input.rect() != call.tile) input.extend_edges(input.rect().grown(-1, -1));
    };
    EXPECT_FALSE(tiled_equals_whole(job(node), 13)) << node;
  }
}

TEST_F(TerrainExactness, ALargeErodedMapIsTheSameInAnyTiles) {
  const std::string job = R"({"size": [301, 260], "extent": [3000, 2400], "nodes": {
      "hills": {"type": "fbm", "wavelength": 1500, "amplitude": 900},
      "worn": {"type": "erode", "input": "hills", "resolution": 41},
      "scree": {"type": "thermal", "input": "worn", "distance": 300},
      "blown": {"type": "wind", "input": "scree", "distance": 150},
      "out": {"type": "lightmap", "input": "blown", "distance": 3000}}})";
  EXPECT_TRUE(tiled_equals_whole(job, 53));
}

TEST_F(TerrainExactness, EveryInstructionSetWithFmaGivesTheSameBits) {
  std::vector<Isa> isas = available_isas();
  std::erase(isas, Isa::sse4);
  if (isas.size() < 2) GTEST_SKIP() << "there is only one such set here";
  for_random_jobs(220, [&](const std::string& job) {
    RC_LOG() << job;
    std::set<std::string> results;
    for (const Isa isa : isas) {
      bakery_.isa = isa;
      results.insert(bakery_.field(job).encode());
    }
    RC_ASSERT(results.size() == 1U);
  });
}

}  // namespace
}  // namespace kiln
