// What only a job file can write. Each node's formula is tested against Cycles, in tests/blender.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <glm/geometric.hpp>

#include "core/error.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

class Nodes : public RenderJob {
 protected:
  // At the middle of a floor, whose normal is z to a graph.
  vec3 result_of(const std::string& node) {
    return floor_color(fmt::format(R"({{"type": "graph", "surface": {}}})", node), R"({"samples": 1})");
  }
  // The same, for a result that may be negative.
  vec3 vector_of(const std::string& node) {
    return result_of(fmt::format(R"({{"type": "vector_math", "vector": {}, "vector_2": 2}})", node)) - 2.0F;
  }
};

TEST_F(Nodes, AMixTakesColoursInHexadecimalAndNumbersBelowZero) {
  EXPECT_TRUE(is_near(result_of(R"({"type": "mix", "a": "#ff0000", "b": "#0000ff", "factor": 0.25})"),
                      vec3(0.75F, 0, 0.25F), 1e-5F));
  EXPECT_TRUE(is_near(result_of(R"({"type": "mix", "data_type": "float", "a": -1, "b": 3})"), vec3(1), 1e-5F));
}

TEST_F(Nodes, AMixDoesNotCompileAnInputThatHasNoShare) {
  const auto mix = [](double factor) {
    return fmt::format(R"({{"type": "mix", "factor": {}, "a": 0.5, "b": {{"type": "diffuse"}}}})", factor);
  };
  EXPECT_TRUE(is_near(result_of(mix(0)), vec3(0.5F), 1e-5F));
  EXPECT_THROW(result_of(mix(0.1)), InputError);
}

TEST_F(Nodes, ACurvePassesThroughItsPointsAndIsLevelBeyondThem) {
  EXPECT_TRUE(is_near(result_of(R"({"type": "rgb_curves", "color": [0.3, 5, 0.3], "blue": [[0, 0], [1, 0.5]],
                                    "points": [[0, 0], [0.3, 0.8], [1, 1]]})"),
                      vec3(0.8F, 1, 0.4F), 1e-5F));
}

TEST_F(Nodes, ARampThatFeedsANumberGivesItsColourAndNotItsAlpha) {
  EXPECT_TRUE(
      is_near(result_of(R"({"type": "value", "value": {"type": "color_ramp", "factor": 0.25}})"), vec3(0.25F), 1e-5F));
}

TEST_F(Nodes, ListsOfTheWrongLengthAreRefused) {
  EXPECT_THAT([&] { result_of(R"({"type": "color_ramp", "table": [0, 1], "alpha_table": [1]})"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("alpha_table: it must be as long")));
  EXPECT_THAT([&] { result_of(R"({"type": "texture_coordinate", "object": [[1, 0, 0]]})"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("object: expected four vectors")));
}

TEST_F(Nodes, ANormalMapFollowsTheUvsOfAMeshThatHasNoTangents) {
  const auto downhill = [&](const char* axis) {
    const std::string height =
        fmt::format(R"({{"type": "separate_xyz", "output": "{}", "vector": {{"type": "uv_map"}}}})", axis);
    // The view is so narrow that the uvs barely change across one pixel.
    const vec3 normal =
        vector_of(fmt::format(R"({{"type": "bump", "height": {}, "distance": 100, "filter_width": 1000}})", height));
    return glm::normalize(vec3(normal.x, normal.y, 0));
  };
  EXPECT_LT(glm::distance(vector_of(R"({"type": "normal_map", "color": [0, 0.5, 0.5]})"), downhill("x")), 0.01F);
  EXPECT_LT(glm::distance(vector_of(R"({"type": "normal_map", "color": [0.5, 0, 0.5]})"), downhill("y")), 0.01F);
}

RC_GTEST_FIXTURE_PROP(Nodes, SeparatingAColourAndCombiningItChangesNothing,
                      (uint8_t red, uint8_t green, uint8_t blue)) {
  const vec3 color = vec3(red, green, blue) / 255.0F;
  const char* mode = *rc::gen::arbitrary<bool>() ? "hsv" : "hsl";
  const std::string material = fmt::format(
      R"({{"type": "graph", "nodes": {{"parts": {{"type": "separate_color", "mode": "{0}", "color": [{1}, {2}, {3}]}}}},
           "surface": {{"type": "combine_color", "mode": "{0}", "red": {{"link": "parts.red"}},
                        "green": {{"link": "parts.green"}}, "blue": {{"link": "parts.blue"}}}}}})",
      mode, color.x, color.y, color.z);
  RC_ASSERT(glm::distance(floor_color(material, R"({"samples": 1})"), color) < 1e-4F);
}

}  // namespace
}  // namespace kiln
