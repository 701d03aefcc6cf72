#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "core/error.h"
#include "plan/terrain_inputs.h"
#include "shaders/kernels.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class TerrainGraph : public testing::Test {
 protected:
  static std::string job(std::string_view nodes, std::string_view outputs = R"({"node": "out", "file": "a.exr"})") {
    return fmt::format(R"({{"size": 33, "extent": 320, "nodes": {{"hills": {{"type": "fbm"}}, {}}}, "outputs": [{}]}})",
                       nodes, outputs);
  }
  Plan plan(const std::string& text) { return plan_terrain(bakery_.settings(Value::parse(text)), {}); }

  // How many times a plan's programs compute a node.
  static int computations(const Plan& plan, std::string_view node) {
    int count = 0;
    for (const Stage& stage : plan.stages) {
      for (const Value& step : stage.parameters["steps"].items())
        count += step["name"] == Value(std::string(node)) ? 1 : 0;
    }
    return count;
  }

  Bakery bakery_;
};

TEST_F(TerrainGraph, ACycleIsNamedEvenWhereNoOutputNeedsIt) {
  EXPECT_THAT(
      bakery_.refusal(job(
          R"("out": {"type": "constant"}, "a": {"type": "add", "a": "b", "b": 1}, "b": {"type": "blur", "input": "a"})")),
      HasSubstr(R"(cycle: "a" reads "b" reads "a")"));
}

TEST_F(TerrainGraph, AnUnknownNodeOrResultSuggestsTheNearest) {
  EXPECT_THAT(bakery_.refusal(job(R"("out": {"type": "blur", "input": "hils"})")),
              AllOf(HasSubstr("nodes.out.input"), HasSubstr(R"(did you mean "hills")")));
  EXPECT_THAT(bakery_.refusal(
                  job(R"("out": {"type": "erode", "input": "hills"})", R"({"node": "out.flows", "file": "a.png"})")),
              AllOf(HasSubstr("outputs[0].node"), HasSubstr(R"(did you mean "flow")")));
}

TEST_F(TerrainGraph, AColourCannotBeAHeightHoweverItArrives) {
  const std::string tinted =
      R"("tint": {"type": "mix", "a": "hills", "b": "#ff0000"}, "soft": {"type": "blur", "input": "tint"}, )";
  EXPECT_THAT(bakery_.refusal(job(tinted + R"("out": {"type": "erode", "input": "soft"})")),
              AllOf(HasSubstr("nodes.out.input"), HasSubstr(R"("soft" is a colour)")));
  EXPECT_THAT(bakery_.refusal(job(tinted + R"("out": {"type": "constant"})", R"({"node": "soft", "preset": "unity"})")),
              HasSubstr("is a colour"));
}

TEST_F(TerrainGraph, ANanFailsWithItsNodeAndPositionAndWritesNothing) {
  // The root is taken of a negative number only in the southernmost row, and the maximum would hide it.
  EXPECT_EQ(bakery_.refusal(job(R"("rise": {"type": "linear"}, "sunk": {"type": "subtract", "a": "rise", "b": 0.01},
      "root": {"type": "power", "a": "sunk", "b": 0.5}, "out": {"type": "max", "a": "root", "b": 0})")),
            R"(the node "root" makes NaN at x = 0 m, z = 320 m)");
  EXPECT_THAT(bakery_.refusal(job(R"("out": {"type": "divide", "a": 1, "b": 0})")), HasSubstr("infinite"));
  EXPECT_FALSE(std::filesystem::exists(bakery_.folder / "out"));
}

TEST_F(TerrainGraph, AChainOfPointNodesIsOneStage) {
  const Plan made = plan(job(
      R"("a": {"type": "terrace", "input": "hills"}, "b": {"type": "add", "a": "a", "b": "hills"}, "out": {"type": "max", "a": "a", "b": "b"})"));
  EXPECT_EQ(made.outputs[0].stage, 0);
  EXPECT_EQ(computations(made, "hills"), 1);
}

TEST_F(TerrainGraph, ANodeThatSeveralStagesReadIsComputedOnce) {
  const Plan made =
      plan(job(R"("a": {"type": "terrace", "input": "hills"}, "soft": {"type": "blur", "input": "a", "mask": "hills"},
      "steep": {"type": "slope", "input": "soft"}, "out": {"type": "add", "a": "steep", "b": "hills"})",
               R"({"node": "out", "file": "a.exr"}, {"layers": ["steep", "a"], "file": "b.png"})"));
  for (const char* node : {"hills", "a", "steep", "out"}) EXPECT_EQ(computations(made, node), 1) << node;
  EXPECT_EQ(std::ranges::count(made.stages, "terrain.blur", &Stage::kernel), 1);
}

TEST_F(TerrainGraph, WarpsThatMultiplyTheWorkAreRefused) {
  std::string nodes = R"("n0": {"type": "fbm"})";
  for (int i = 1; i <= 40; ++i) {
    nodes += fmt::format(
        R"(, "w{0}": {{"type": "warp", "input": "n{1}"}}, "n{0}": {{"type": "add", "a": "w{0}", "b": "n{1}"}})", i,
        i - 1);
  }
  EXPECT_THAT(bakery_.refusal(job(nodes, R"({"node": "n40", "file": "a.exr"})")), HasSubstr("simplify"));
}

TEST_F(TerrainGraph, ThePlannerDoesNotTrustItsSettings) {
  const Value settings = bakery_.settings(Value::parse(job(R"("out": {"type": "constant"})")));
  EXPECT_THROW(plan_terrain(settings.with("size", 1 << 30), {}), InputError);
  EXPECT_THROW(
      plan_terrain(settings.with("nodes", Value::parse(R"({"out": {"type": "import", "file": "a.tif"}})")), {}),
      InputError);
  for (const char* place : {R"({"wkt": "", "size": [2, 2]})", R"({"wkt": "", "size": [2, 2], "transform": [0, 1]})"})
    EXPECT_THROW(plan_terrain(settings.with("georeference", Value::parse(place)), {}), InputError) << place;
  EXPECT_THROW(plan_terrain(settings.with("imports", Value::parse(R"({"out": {"size": [2, 2]}})")), {}), InputError);
}

TEST_F(TerrainGraph, ASurfaceHoldsTheHeightAndTheColour) {
  const auto surface = [&](std::string_view outputs) {
    Plan made;
    const Value settings = bakery_.settings(Value::parse(
        job(R"("out": {"type": "constant", "value": 7}, "red": {"type": "color", "color": [1, 0, 0]})", outputs)));
    const int stage = TerrainInputs(made, settings, {}, {}).inputs({0, 0}).at(0).stage;
    MemoryBlobs blobs;
    const Image cell = run_plan(made, blobs, run_terrain_kernel).at(stage).read({5, 5, 1, 1});
    return std::vector{cell.at(0, 5, 5), cell.at(1, 5, 5), cell.at(2, 5, 5), cell.at(3, 5, 5)};
  };
  EXPECT_THAT(surface(R"({"node": "red", "file": "b.png"}, {"node": "out", "file": "a.exr"})"),
              testing::ElementsAre(7, 1, 0, 0));
  const std::vector<float> plain = surface(R"({"node": "out", "file": "a.exr"})");
  EXPECT_GT(plain[2], std::max(plain[1], plain[3])) << "level ground is green";
}

}  // namespace
}  // namespace kiln
