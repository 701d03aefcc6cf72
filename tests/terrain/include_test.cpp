// Graphs that include other graphs, and the looks that come with Kiln.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "core/check.h"
#include "plan/plan.h"
#include "shaders/terrain_node.h"
#include "tests/terrain/bakery.h"

namespace kiln {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class TerrainInclude : public testing::Test {
 protected:
  TerrainInclude() {
    std::filesystem::create_directory(bakery_.folder / "parts");
    bakery_.folder.write("parts/hills.json", R"({"parameters": {"ground": "base", "height": 100},
      "nodes": {"base": {"type": "constant", "value": 5},
                "noise": {"type": "fbm", "wavelength": 300, "amplitude": "$height"},
                "sum": {"type": "add", "a": "$ground", "b": "noise"},
                "worn": {"type": "thermal", "input": "sum"},
                "paint": {"type": "color", "color": "#ff0000"}},
      "height": "worn", "color": "paint"})");
  }

  static std::string job(std::string_view nodes) {
    return fmt::format(R"({{"size": 33, "extent": 1000, "nodes": {{{}}}, "height": "out"}})", nodes);
  }
  Image field(std::string_view nodes, const std::string& node = "out") { return bakery_.field(job(nodes), node); }
  std::string refusal_of(std::string_view file, std::string_view keys = "") {
    return bakery_.refusal(job(fmt::format(R"("out": {{{} "type": "include", "file": "{}"}})", keys, file)));
  }

  Bakery bakery_;
};

TEST_F(TerrainInclude, AnIncludedGraphEqualsItsNodesWrittenOut) {
  // The outer "noise" is not the inner one.
  const std::string included = R"("noise": {"type": "linear", "amplitude": 70},
      "out": {"type": "include", "file": "parts/hills.json", "with": {"ground": "noise", "height": 400}})";
  const std::string written = R"("ramp": {"type": "linear", "amplitude": 70},
      "noise": {"type": "fbm", "wavelength": 300, "amplitude": 400}, "sum": {"type": "add", "a": "ramp", "b": "noise"},
      "out": {"type": "thermal", "input": "sum"})";
  EXPECT_EQ(field(included), field(written));
  EXPECT_EQ(field(included, "out.worn"), field(written));
  EXPECT_EQ(field(included, "out.noise"), field(written, "noise"));
  EXPECT_EQ(field(included, "out.debris"), field(written, "out.debris"));
  EXPECT_EQ(field(included, "out.worn.debris"), field(written, "out.debris"));
}

TEST_F(TerrainInclude, AGraphHasItsDefaultsItsColourAndASeedOfItsOwn) {
  const std::string plain = R"("out": {"type": "include", "file": "parts/hills.json"})";
  EXPECT_EQ(field(plain),
            bakery_.field(Value::parse(bakery_.folder.read("parts/hills.json")).with("size", 33).with("extent", 1000),
                          "worn"));
  EXPECT_GT(
      largest_difference(field(plain), field(R"("out": {"type": "include", "file": "parts/hills.json", "seed": 1})")),
      10);
  EXPECT_EQ(bakery_.settings(Value::parse(job(plain)))["color"], "out.paint");
}

TEST_F(TerrainInclude, NamesInDifferentGraphsNeverClash) {
  bakery_.folder.write("outer.json", R"({"height": "x", "nodes": {"noise": {"type": "constant", "value": 3},
      "x": {"type": "include", "file": "parts/hills.json", "with": {"ground": "noise", "height": 0}}}})");
  const std::string nested = R"("out": {"type": "include", "file": "outer.json"})";
  EXPECT_EQ(field(nested, "out.noise").at(0, 5, 5), 3);
  EXPECT_EQ(field(nested, "out.x.noise").at(0, 5, 5), 0);
  bakery_.folder.write("flood.json", R"({"height": "x", "nodes": {"depth": {"type": "constant", "value": -4},
      "x": {"type": "sea", "input": "depth"}, "twice": {"type": "multiply", "a": "x.depth", "b": 2}}})");
  const std::string flood = R"("out": {"type": "include", "file": "flood.json"})";
  EXPECT_EQ(field(flood, "out.twice").at(0, 5, 5), 8);
  EXPECT_EQ(field(flood, "out.depth").at(0, 5, 5), -4);
  EXPECT_EQ(field(flood, "out.x.depth").at(0, 5, 5), 4);
}

TEST_F(TerrainInclude, ASeedReachesANodeThatIsWrittenAsItsTypeAlone) {
  bakery_.folder.write("bare.json", R"({"height": "x", "nodes": {"x": "fbm"}})");
  EXPECT_NE(field(R"("out": {"type": "include", "file": "bare.json"})"),
            field(R"("out": {"type": "include", "file": "bare.json", "seed": 1})"));
}

TEST_F(TerrainInclude, ADefaultMayBeAnotherParameter) {
  bakery_.folder.write("sum.json", R"({"parameters": {"a": 1, "b": "$a"}, "height": "x",
      "nodes": {"x": {"type": "add", "a": "$a", "b": "$b"}}})");
  EXPECT_EQ(field(R"("out": {"type": "include", "file": "sum.json", "with": {"a": 4}})").at(0, 0, 0), 8);
  bakery_.folder.write("loop.json", R"({"parameters": {"a": "$b", "b": "$a"}, "height": "x",
      "nodes": {"x": {"type": "constant", "value": "$a"}}})");
  EXPECT_THAT(refusal_of("loop.json"), HasSubstr("refer to themselves"));
}

TEST_F(TerrainInclude, LayersComeWithAGraphAndCanReadItsNodes) {
  bakery_.folder.write("white.json", R"({"height": "fall", "layers": [{"type": "snow", "mask": "more.mask"}],
      "nodes": {"x": "fbm", "more": {"type": "snow", "input": "x"}, "fall": {"type": "snow", "input": "more"}}})");
  const Value plain = Value::parse(job(R"("out": {"type": "include", "file": "white.json"})"));
  EXPECT_EQ(bakery_.settings(plain)["layers"].items().at(0)["mask"], "out.more.mask");
  const Value own = plain.with("layers", Value::parse(R"([{"type": "rock", "mask": "out.more.depth"}])"));
  EXPECT_EQ(bakery_.settings(own)["layers"].items().at(0)["mask"], "out.more.depth");
}

TEST_F(TerrainInclude, PathsBelongToTheFileThatWroteThem) {
  bakery_.write_grid("a.asc", {3, 3}, [](int, int) { return 1; });
  bakery_.write_grid("parts/a.asc", {3, 3}, [](int, int) { return 20; });
  bakery_.folder.write("parts/inner.json", R"({"parameters": {"file": "a.asc"}, "height": "x",
      "nodes": {"x": {"type": "import", "file": "$file"}}})");
  bakery_.folder.write("parts/outer.json", R"({"parameters": {"file": "a.asc"}, "outputs": [{"node": "sum"}], "nodes": {
      "given": {"type": "include", "file": "inner.json", "with": {"file": "$file"}},
      "own": {"type": "include", "file": "inner.json"}, "sum": {"type": "add", "a": "given", "b": "own"}}})");
  EXPECT_EQ(field(R"("out": {"type": "include", "file": "parts/outer.json", "with": {"file": "a.asc"}})").at(0, 9, 9),
            21);
}

TEST_F(TerrainInclude, ErrorsNameTheFileAndTheNode) {
  bakery_.folder.write("range.json", "{\"height\": \"x\", \"nodes\": {\n\"x\": {\"type\": \"fbm\", \"gain\": 9}}}");
  EXPECT_THAT(refusal_of("range.json"),
              AllOf(HasSubstr("nodes.out: "), HasSubstr("range.json:2:22: nodes.x.gain: 9 is out")));
  bakery_.folder.write("wire.json", R"({"height": "x", "nodes": {"x": {"type": "blur", "input": "out"}}})");
  EXPECT_THAT(refusal_of("wire.json"),
              AllOf(HasSubstr("wire.json:1:"), HasSubstr(R"(nodes.x.input: unknown node "out")")));
  bakery_.folder.write("cut.json", R"({"height": )");
  EXPECT_THAT(refusal_of("cut.json"), AllOf(HasSubstr("nodes.out: "), HasSubstr("cut.json:1:")));
  bakery_.folder.write("aimless.json", R"({"nodes": {"x": "fbm"}})");
  EXPECT_THAT(refusal_of("aimless.json"), HasSubstr(R"(aimless.json: a graph needs a "height")"));
  bakery_.folder.write("typo.json", R"({"height": "x", "colour": "x", "nodes": {"x": "fbm"}})");
  EXPECT_THAT(refusal_of("typo.json"), AllOf(HasSubstr("typo.json:1:"), HasSubstr(R"(did you mean "color")")));
  EXPECT_THAT(bakery_.refusal(job(R"("part": {"type": "include", "file": "parts/hills.json"},
                                     "out": {"type": "blur", "input": "part.noice"})")),
              HasSubstr(R"(nodes.out.input: hills.json has no node "noice"; did you mean "noise"?)"));
  EXPECT_THAT(refusal_of("none.json"),
              AllOf(HasSubstr("nodes.out.file: "), HasSubstr("none.json: there is no such file")));
  EXPECT_THAT(refusal_of("parts/hills.json", R"("with": {"hieght": 1},)"), HasSubstr(R"(did you mean "height")"));
  EXPECT_THAT(refusal_of("parts/hills.json", R"("with": {"height": true},)"),
              testing::StartsWith("nodes.out.with.height: expected"));
}

TEST_F(TerrainInclude, CyclesAndEndlessGrowthAreRefused) {
  bakery_.folder.write("a.json", R"({"height": "x", "nodes": {"x": {"type": "include", "file": "parts/b.json"}}})");
  bakery_.folder.write("parts/b.json", R"({"height": "y", "nodes": {"y": {"type": "include", "file": "../a.json"}}})");
  EXPECT_THAT(refusal_of("a.json"),
              HasSubstr("nodes.y: the graphs form a cycle: a.json includes b.json includes a.json"));
  bakery_.folder.write("30.json", R"({"height": "x", "nodes": {"x": "fbm"}})");
  for (int level = 0; level < 30; ++level) {
    bakery_.folder.write(fmt::format("{}.json", level), fmt::format(R"({{"height": "x", "nodes": {{
        "x": {{"type": "include", "file": "{0}.json"}}, "y": {{"type": "include", "file": "{0}.json"}}}}}})",
                                                                    level + 1));
  }
  EXPECT_THAT(refusal_of("0.json"), HasSubstr("more than 1000 nodes"));
  bakery_.folder.write(
      "self.json",
      R"({"parameters": {"p": ["$p", "$p"]}, "height": "x", "nodes": {"x": {"type": "radial", "center": "$p"}}})");
  EXPECT_THAT(refusal_of("self.json"), HasSubstr("refer to themselves"));
}

TEST_F(TerrainInclude, EveryLookIsListedAndHasAColourAndPlans) {
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator("examples/looks")) files.insert(entry.path().stem());
  const std::span<const Parameter> parameters = node_type("include").declaration.parameters;
  const std::vector<std::string_view> looks = choices_of(*std::ranges::find(parameters, "look", &Parameter::name));
  EXPECT_THAT(looks, testing::UnorderedElementsAreArray(files));
  for (const std::string_view look : looks) {
    const Value settings =
        bakery_.settings(Value::parse(job(fmt::format(R"("out": {{"type": "include", "look": "{}"}})", look))));
    EXPECT_EQ(settings["color"], "out.color");
    EXPECT_FALSE(plan_terrain(settings, {}).outputs.empty());
  }
}

}  // namespace
}  // namespace kiln
