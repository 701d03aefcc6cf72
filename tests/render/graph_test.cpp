#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/error.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

// A white floor under it is white.
constexpr const char* kSun =
    R"("lights": [{"type": "sun", "direction": [0, -1, 0], "intensity": 3.14159265, "angle": 0}])";
constexpr const char* kWhite = R"({"type": "graph", "surface": {"type": "diffuse", "color": 1}})";

std::string graph_of(const std::string& surface, const std::string& nodes = "") {
  return fmt::format(R"({{"type": "graph", "nodes": {{{}}}, "surface": {}}})", nodes, surface);
}

std::string mix_of(const std::string& factor, const std::string& first, const std::string& second) {
  return fmt::format(R"({{"type": "mix_shader", "factor": {}, "shader": {}, "shader_2": {}}})", factor, first, second);
}

class Graphs : public RenderJob {
 protected:
  // What the camera sees of a wide sheet before a sky of one colour.
  Image sheet(const std::string& material, const std::string& more = "") {
    return render(fmt::format(R"({{"environment": {{"color": [1, 2, 4]}}, "samples": 64, "materials": {{"m": {}}},
        "camera": {{"position": [0, 1, 0], "look_at": [0, 0, 0], "up": [0, 0, 1], "orthographic": true, "height": 8}},
        "objects": [{{"shape": "plane", "material": "m"}}] {}}})",
                              material, more));
  }

  // A white floor, in the shadow of a roof that lies behind the camera.
  vec3 floor_under(const std::string& roof) {
    return floor_color(kWhite, fmt::format(R"({{{}, "max_bounces": 0, "materials": {{"roof": {}}},
        "objects": [{{"shape": "plane", "position": [0, 50, 0], "material": "roof"}}]}})",
                                           kSun, roof));
  }

  std::string refusal(const std::string& material) {
    try {
      sheet(material);
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was accepted";
  }
};

TEST_F(Graphs, ADiffuseShaderReflectsItsColourOfTheLight) {
  const std::string orange = graph_of(R"({"type": "diffuse", "color": [0.9, 0.5, 0.1]})");
  EXPECT_TRUE(is_near(floor_color(orange, fmt::format("{{{}}}", kSun)), vec3(0.9F, 0.5F, 0.1F), 1e-3F));
  EXPECT_TRUE(is_near(mean_color(sheet(orange)), vec3(0.9F, 1, 0.4F)));
}

TEST_F(Graphs, ShadersMixAndAddAndAColourGlows) {
  const std::string added =
      R"({"type": "add_shader", "shader": [0, 2, 0], "shader_2": {"type": "diffuse", "color": 1}})";
  const std::string mixed = mix_of("0.25", R"({"type": "emission", "color": [1, 0, 0], "strength": 4})", added);
  EXPECT_TRUE(is_near(mean_color(sheet(graph_of(mixed))), vec3(3.25F, 1, 1)));
}

// Compiled once for each way to it, this graph would have a trillion shaders.
TEST_F(Graphs, AShaderThatIsReachedByManyWaysCountsOnce) {
  std::string nodes = R"("n0": {"type": "emission", "color": [1, 2, 3]})";
  for (int i = 1; i <= 40; ++i) {
    const std::string before = fmt::format(R"({{"link": "n{}"}})", i - 1);
    nodes += fmt::format(R"(, "n{}": {})", i, mix_of(R"({"type": "checker"})", before, before));
  }
  EXPECT_TRUE(is_near(mean_color(sheet(graph_of(R"({"link": "n40"})", nodes))), vec3(1, 2, 3), 1e-3F));
}

TEST_F(Graphs, ATransparentShaderTintsWhatLiesBehindItAndItsShadow) {
  const std::string tinted = graph_of(R"({"type": "transparent", "color": [0.8, 0.5, 0.2]})");
  EXPECT_TRUE(is_near(mean_color(sheet(tinted, R"(, "max_bounces": 0)")), vec3(0.8F, 1, 0.8F), 1e-3F));
  EXPECT_TRUE(is_near(floor_under(tinted), vec3(0.8F, 0.5F, 0.2F), 1e-3F));
}

TEST_F(Graphs, ADistantDecalTintsItsWallOnceAndDoesNotHideIt) {
  const std::string decal = graph_of(R"({"type": "transparent", "color": 0.5})");
  for (const char* position : {"[0, 80, 0.01]", "[30, 60, 41]"}) {
    const vec3 seen = floor_color(graph_of("1"), fmt::format(R"({{"materials": {{"decal": {}}},
        "camera": {{"position": {}, "look_at": [0, 0, 0], "orthographic": true, "height": 0.5}},
        "objects": [{{"shape": "plane", "position": [0, 0.0001, 0], "material": "decal"}}]}})",
                                                             decal, position));
    EXPECT_TRUE(is_near(seen, vec3(0.5F), 1e-3F)) << position;
  }
}

TEST_F(Graphs, AGlowCanBeAddedToWhatIsTransparent) {
  const std::string glowing =
      graph_of(R"({"type": "add_shader", "shader": [2, 0, 0], "shader_2": {"type": "transparent"}})");
  EXPECT_TRUE(is_near(mean_color(sheet(glowing)), vec3(3, 2, 4)));
}

TEST_F(Graphs, ACutoutShowsEachShaderByItsShare) {
  const std::string cutout =
      graph_of(mix_of(R"({"type": "checker", "even": 0.25, "odd": 0.25})", R"({"type": "diffuse", "color": [1, 0, 0]})",
                      R"({"type": "transparent"})"));
  EXPECT_TRUE(is_near(mean_color(sheet(cutout)), vec3(1, 0.5F, 1), 0.04F));
  EXPECT_TRUE(is_near(floor_under(cutout), vec3(0.25F), 0.04F));
}

TEST_F(Graphs, ASumOfShadersCanBeCutOutAndACutoutCanBeAddedTo) {
  const std::string holes = R"({"type": "checker", "even": 1, "odd": 1})";
  const std::string some = R"({"type": "checker", "even": 0.25, "odd": 0.25})";
  const std::string clear = R"({"type": "transparent"})";
  const std::string leaf = R"({"type": "add_shader", "shader": [4, 0, 0], "shader_2": [0, 4, 0]})";
  EXPECT_TRUE(is_near(mean_color(sheet(graph_of(mix_of(some, leaf, clear)))), vec3(3.25F, 3.5F, 1), 0.04F));
  const std::string flame =
      fmt::format(R"({{"type": "add_shader", "shader": [2, 0, 0], "shader_2": {}}})", mix_of(holes, "0", clear));
  EXPECT_TRUE(is_near(mean_color(sheet(graph_of(flame))), vec3(3, 2, 4)));
}

TEST_F(Graphs, AGlowThatOverflowsStillRenders) {
  const Image image = sheet(graph_of(R"({"type": "emission", "color": 1e30, "strength": 1e30})"));
  EXPECT_FLOAT_EQ(image.at(0, 8, 8), 1e18F);
}

TEST_F(Graphs, ANodesNameMayHaveADot) {
  const std::string nodes = R"("Checker.001": {"type": "checker_texture", "color1": 0.5, "color2": 0.5})";
  for (const char* link : {R"({"link": "Checker.001"})", R"({"link": "Checker.001.color"})"}) {
    EXPECT_TRUE(is_near(mean_color(sheet(graph_of(link, nodes))), vec3(0.5F))) << link;
  }
}

TEST_F(Graphs, HoldoutsAndTransparencyLowerAPicturesAlpha) {
  for (const char* hole : {R"({"type": "holdout"})", R"({"type": "transparent"})"}) {
    const Image image = sheet(graph_of(mix_of("0.25", "1", hole)), R"(, "transparent": true)");
    EXPECT_NEAR(image.at(3, 8, 8), 0.75F, 0.02F) << hole;
    EXPECT_TRUE(is_near(mean_color(image), vec3(0.75F))) << hole;
  }
}

TEST_F(Graphs, AnEmissiveGraphLightsAFloorAsAPbrLampDoes) {
  const auto under = [&](const std::string& lamp) {
    return floor_color(kWhite, fmt::format(R"({{"samples": 256, "max_bounces": 0, "materials": {{"lamp": {}}},
        "objects": [{{"shape": "box", "position": [1, 2, 0], "material": "lamp"}}]}})",
                                           lamp));
  };
  const vec3 expected = under(R"({"type": "pbr", "emission": [5, 3, 1]})");
  EXPECT_GT(expected.x, 0.1F);
  EXPECT_TRUE(is_near(under(graph_of("[5, 3, 1]")), expected));
}

TEST_F(Graphs, ABadLinkIsRefusedByName) {
  EXPECT_THAT(refusal(graph_of(R"({"link": "glow"})", R"("glo": {"type": "emission"})")),
              testing::HasSubstr(R"(materials.m.surface: "nodes" has no "glow")"));
  EXPECT_THAT(refusal(graph_of(R"({"link": "glow.color"})", R"("glow": {"type": "emission"})")),
              testing::HasSubstr(R"(the node "glow" has no output "color")"));
  EXPECT_THAT(refusal(graph_of(R"({"link": "loop"})", R"("loop": {"type": "add_shader", "shader": {"link": "loop"}})")),
              testing::HasSubstr(R"(the node "loop" depends on itself)"));
}

}  // namespace
}  // namespace kiln
