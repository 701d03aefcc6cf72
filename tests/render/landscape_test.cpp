#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "core/error.h"
#include "core/output_id.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;
using testing::HasSubstr;

// A plain 100 m up, with a bowl 20 m deep and 60 m in radius in its middle.
constexpr const char* kBowl = R"("size": 129, "extent": 256, "height": "ground", "nodes": {
    "bowl": {"type": "radial", "radius": 60, "amplitude": 20, "smooth": false},
    "ground": {"type": "subtract", "a": 100, "b": "bowl"})";
constexpr const char* kLake = R"(, "lake": {"type": "lakes", "input": "ground"})";

class Landscape : public RenderJob {
 protected:
  void write_terrain(const std::string& keys) { folder_.write("land.json", R"({"kind": "terrain", )" + keys + "}"); }
  void write_bowl(const std::string& more_nodes, const std::string& more_keys = "") {
    write_terrain(kBowl + more_nodes + "}" + more_keys);
  }

  // Straight down on a square of this side, under a white sky.
  static Value from_above(float x, float side, const std::string& more = "") {
    return Value::parse(fmt::format(R"({{"objects": [{{"terrain": "land.json"}}], "environment": {{"color": 1}},
        "camera": {{"position": [{0}, 1000, 0], "look_at": [{0}, 0, 0], "up": [0, 0, -1], "orthographic": true,
                    "height": {1}}}, "samples": 16 {2}}})",
                                    x, side, more));
  }

  vec3 color_of(const Value& job) { return mean_color(render_outputs(job).at("1")); }
  Image depth_of(const Value& job) {
    return render_outputs(job.with("passes", Value::list({"depth"})).with("samples", 1))
        .at(OutputId{OutputKind::kSurfaces, 1}.name());
  }

  std::string refusal(const Value& job) try {
    render_outputs(job);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
};

TEST_F(Landscape, ACameraStandsAtItsHeightAboveTheGroundOrTheWater) {
  const auto depth_below = [&](float x) {
    const std::string camera =
        fmt::format(R"({{"position": [{0}, 7, 0], "look_at": [{0}, 0, 0], "above_ground": true, "fov": 0.1}})", x);
    const Value objects = Value::parse(R"([{"terrain": "land.json", "position": [0, -30, 0], "scale": [1, 2, 1]}])");
    return depth_of(from_above(0, 1).with("camera", Value::parse(camera)).with("objects", objects)).at(0, 8, 8);
  };
  write_bowl(kLake, R"(, "layers": [{"type": "sand"}])");
  EXPECT_NEAR(depth_below(100), 7, 0.01);
  EXPECT_NEAR(depth_below(10), 7, 0.01);
  EXPECT_THAT(refusal(from_above(0, 1).with("camera", Value::parse(R"({"above_ground": true})"))),
              HasSubstr(R"(needs a "position", a "look_at" and a terrain)"));
}

TEST_F(Landscape, WhatBelongsToAStampsSourceIsNotDrawn) {
  const std::string moved = R"(, "pit": {"type": "radial", "radius": 60, "amplitude": -20, "center": [-50, 0]},
      "both": {"type": "stamp", "input": "ground", "source": "pit", "center": [90, 0], "scale": 0.2})";
  const std::string own = R"(, "pond": {"type": "lakes", "input": "ground"})";
  const auto seen_with = [&](const std::string& more) {
    const Value job = Value::parse("{" + (kBowl + moved + more) + "}}").with("height", "both").with("kind", "terrain");
    folder_.write("land.json", job.dump());
    return color_of(from_above(0, 256));
  };
  EXPECT_EQ(seen_with(own), seen_with(own + R"(, "sea": {"type": "sea", "input": "pit", "level": 150},
      "trees": {"type": "scatter", "input": "sea", "spacing": 9})"));
  EXPECT_NE(seen_with(own), seen_with(""));
}

TEST_F(Landscape, ALakeLiesAtItsLevelAndHidesItsBedAsItDeepens) {
  write_bowl(kLake, R"(, "layers": [{"type": "snow"}])");
  EXPECT_NEAR(depth_of(from_above(20, 1)).at(0, 8, 8), 900, 0.01);
  const vec3 dry = color_of(from_above(70, 1));
  const vec3 shallow = color_of(from_above(58, 1));
  const vec3 deep = color_of(from_above(0, 1));
  EXPECT_GT(dry.g, shallow.g);
  EXPECT_GT(shallow.g, 3 * deep.g);
  EXPECT_GT(shallow.g, 1.2F * shallow.r);
  // Deep water is its own colour, and 2% of the sky.
  const vec3 red = color_of(from_above(0, 1, R"(, "materials": {"water": {"color": [0.5, 0, 0], "clarity": 0.5}})"));
  EXPECT_NEAR(red.r, 0.5, 0.04);
  EXPECT_NEAR(red.b, 0.02, 0.008);
}

TEST_F(Landscape, ASeaReachesBeyondTheMap) {
  write_bowl(R"(, "sea": {"type": "sea", "input": "ground", "level": 103})", R"(, "layers": [{"type": "sand"}])");
  for (const float x : {0.0F, 127.9F, -128.1F, 5000.0F})
    EXPECT_NEAR(depth_of(from_above(x, 1)).at(0, 8, 8), 897, 0.01) << x;
}

TEST_F(Landscape, TheUsualCameraIsAboveTheGroundHoweverHighThatIs) {
  write_terrain(R"("size": 33, "extent": 1000, "height": "land", "color": "land", "nodes": {
      "slope": {"type": "linear", "direction": 180, "amplitude": 300},
      "land": {"type": "add", "a": "slope", "b": 4000}})");
  const Image depth = depth_of(Value::parse(R"({"objects": [{"terrain": "land.json"}], "camera": null,
                                                "subdivision": {"dicing_rate": 8}})"));
  // Ground fills the picture's lower half, and is nearest at the bottom.
  for (int y = 8; y < 15; ++y) EXPECT_GT(depth.at(0, 8, y), depth.at(0, 8, y + 1));
  EXPECT_THAT(depth.at(0, 8, 15), testing::AllOf(testing::Gt(100.0F), testing::Lt(500.0F)));
}

TEST_F(Landscape, LayersFollowTheirMasksSlopesAndHeights) {
  const auto is_painted = [&](const std::string& rule, float x) {
    write_bowl("", fmt::format(R"(, "layers": [{{"type": "soil", "color": [0, 0, 0.5]}},
                                               {{"type": "rock", "color": [0.5, 0, 0], {}}}])",
                               rule));
    const vec3 color = color_of(from_above(x, 2));
    EXPECT_EQ(std::min(color.r, color.b), 0) << rule;
    return color.r > 0.1F;
  };
  for (const char* rule : {R"("mask": "bowl", "range": [1, 2])", R"("slope": [5, 10])", R"("height": [99, 98])"}) {
    EXPECT_TRUE(is_painted(rule, 30)) << rule;
    EXPECT_FALSE(is_painted(rule, 90)) << rule;
  }
  write_bowl("", R"(, "layers": [{"type": "soil"}, {"type": "rock", "mask": "bowls"}])");
  EXPECT_THAT(refusal(from_above(0, 1)), HasSubstr(R"(layers[1].mask: unknown node "bowls")"));
}

TEST_F(Landscape, BladesAndStonesKeepToTheirOwnLayers) {
  const auto highest_near = [&](float x, float stones) {
    write_bowl(R"(, "east": {"type": "linear", "direction": 90, "length": 256})",
               fmt::format(R"(, "layers": [{{"type": "grass", "blades": 0.5}},
                                           {{"type": "scree", "mask": "east", "range": [0.5, 0.6], "stones": {}}}])",
                           stones));
    const Image depth = depth_of(from_above(x, 2).with("size", 64));
    float nearest = 1000;
    for (int i = 0; i < 64 * 64; ++i) nearest = std::min(nearest, depth.at(0, i % 64, i / 64));
    return 900 - nearest;
  };
  EXPECT_THAT(highest_near(-90, 0), testing::AllOf(testing::Gt(0.3F), testing::Lt(1.1F)));
  EXPECT_NEAR(highest_near(90, 0), 0, 1e-3);
  // A stone is at most about half as high as it is wide.
  EXPECT_THAT(highest_near(90, 0.2F), testing::AllOf(testing::Gt(0.03F), testing::Lt(0.11F)));
}

TEST_F(Landscape, FlowersGrowOnlyWhenAskedFor) {
  const auto reddest = [&](int flowers) {
    write_bowl("", fmt::format(R"(, "layers": [{{"type": "grass", "color": [0, 0.2, 0], "flowers": {}}}])", flowers));
    return color_of(from_above(90, 6).with("size", 64).with("samples", 2)).r;
  };
  EXPECT_EQ(reddest(0), 0);
  EXPECT_GT(reddest(1), 2e-4);
}

TEST_F(Landscape, ARoadThatIsOnePixelWideStillShows) {
  write_terrain(R"("size": 257, "extent": 256, "height": "road", "nodes": {"flat": {"type": "constant", "value": 0},
      "road": {"type": "road", "input": "flat", "width": 3, "points": [[-120, -9], [120, 14]]}},
      "layers": [{"type": "soil", "color": 0}, {"type": "snow", "mask": "road.distance", "range": [1.6, 1.4], "color": 1}])");
  // It is seen as if in a picture with pixels of 2.5 m, and covers 3 m of the 40.
  const float seen = color_of(from_above(0, 40, R"(, "size": 32, "subdivision": {"dicing_rate": 16})")).g;
  EXPECT_NEAR(seen, 3.0 / 40, 0.015);
}

TEST_F(Landscape, DunesAreSandyByDefault) {
  write_terrain(R"("size": 65, "extent": 256, "height": "dunes", "nodes": {"flat": {"type": "constant", "value": 0},
      "dunes": {"type": "dunes", "input": "flat", "wavelength": 100, "height": 8, "sand": 1}})");
  const vec3 color = color_of(from_above(0, 200));
  EXPECT_GT(color.r, color.g);
  EXPECT_GT(color.b, 0.12F);
}

TEST_F(Landscape, ATerrainWithAColourIsShownInIt) {
  write_bowl(R"(, "paint": {"type": "color", "color": [0.5, 0.25, 0.1]})", R"(, "color": "paint")");
  EXPECT_TRUE(
      is_near(color_of(from_above(90, 2, R"(, "materials": {"*": {"specular": 0}})")), {0.5, 0.25, 0.1}, 0.02F));
}

TEST_F(Landscape, ItsWaterAndModelsBlurWithItOnATurntable) {
  folder_.write("tile.obj", "v -4 1 -4\nv -4 1 4\nv 4 1 4\nv 4 1 -4\nf 1 2 3 4\n");
  // A red lake and green tiles, both in the east of black ground.
  write_terrain(R"("size": 65, "extent": 400, "height": "ground", "layers": [{"type": "soil", "color": 0}], "nodes": {
      "bowl": {"type": "radial", "center": [45, -45], "radius": 40, "amplitude": 20, "smooth": false},
      "ground": {"type": "subtract", "a": 100, "b": "bowl"},
      "lake": {"type": "lakes", "input": "ground"},
      "plot": {"type": "radial", "center": [45, 45], "radius": 38, "amplitude": 9},
      "tiles": {"type": "scatter", "input": "ground", "spacing": 8, "density": "plot", "file": "tile.obj",
                "tint": [0, 1, 0]}})");
  const Value job = from_above(0, 256, R"(, "materials": {"water": {"color": [0.8, 0, 0], "clarity": 0.01}},
                                         "subdivision": {"dicing_rate": 3})")
                        .with("samples", 64);
  const Image still = render_outputs(job).at("1");
  const Image blurred = render_outputs(job.with("turntable", 1).with("shutter", 1)).at("1");
  const Rect west{0, 0, 8, 16};
  EXPECT_LT(mean_color(still, west).r + mean_color(still, west).g, 1e-3);
  // In a whole turn, each spends half of its time there.
  EXPECT_NEAR(mean_color(blurred, west).r / mean_color(still).r, 1, 0.1);
  EXPECT_NEAR(mean_color(blurred, west).g / mean_color(still).g, 1, 0.1);
}

TEST_F(Landscape, AShaderGraphReadsANodeAsAnAttribute) {
  write_bowl("");
  const Value job = from_above(30, 0.5F, R"(, "materials": {"*": {"type": "unlit", "vertex_colors": false,
                                             "color": {"type": "attribute", "attribute_name": "bowl"}}})");
  EXPECT_TRUE(is_near(color_of(job), vec3(10), 0.01F));
}

TEST_F(Landscape, ModelsTooSmallToSeeAreThinnedButCoverAsMuchAndVaryInColour) {
  folder_.write("tile.obj", "v -.5 1 -.5\nv -.5 1 .5\nv .5 1 .5\nv .5 1 -.5\nf 1 2 3 4\n");
  write_terrain(R"("size": 65, "extent": 1024, "height": "flat", "layers": [{"type": "soil", "color": 0}], "nodes": {
      "flat": {"type": "constant", "value": 0},
      "tiles": {"type": "scatter", "input": "flat", "spacing": 4, "file": "tile.obj", "scale": 1,
                "variation": 1}})");
  const auto seen_at = [&](float dicing_rate) {
    return color_of(
               from_above(0, 500, fmt::format(R"(, "size": 64, "subdivision": {{"dicing_rate": {}}})", dicing_rate)))
        .g;
  };
  const float all = seen_at(0.5F);
  EXPECT_GT(all, 0.01F);
  EXPECT_NEAR(seen_at(2) / all, 1, 0.1);

  const Image close = render_outputs(from_above(0, 40, R"(, "size": 128, "passes": ["albedo"])"))
                          .at(OutputId{OutputKind::kGuides, 1}.name());
  std::set<int> hues;
  for (int i = 0; i < 128 * 128; ++i) {
    const float blue = close.at(6, i % 128, i / 128);
    if (blue > 0.1F) hues.insert(static_cast<int>(20 * close.at(4, i % 128, i / 128) / blue));
  }
  EXPECT_GE(hues.size(), 4);
}

TEST_F(Landscape, AMapOfSeveralLevelsKeepsEachSampleWhereTheCameraLooks) {
  // Steps of 1 m, which a coarser level would smooth.
  write_terrain(R"("size": [8401, 9], "extent": [8400, 8], "height": "stairs", "layers": [{"type": "rock"}], "nodes": {
      "ramp": {"type": "linear", "direction": 90, "length": 8400},
      "stairs": {"type": "smoothstep", "input": "ramp", "from": 0.90005, "to": 0.90005}})");
  const Image depth = depth_of(from_above(3360.5F, 2));
  EXPECT_NEAR(depth.at(0, 3, 8), 1000, 1e-3);
  EXPECT_NEAR(depth.at(0, 12, 8), 999, 1e-3);
}

TEST_F(Landscape, HasTheSameBitsAtAnyTileSize) {
  folder_.write("tent.obj", "v -1 0 -1\nv -1 0 1\nv 1 0 0\nv 0 2 0\nf 1 2 4\nf 2 3 4\nf 3 1 4\n");
  write_terrain(R"("size": [2200, 60], "extent": [2200, 60], "height": "hills", "nodes": {
      "hills": {"type": "fbm", "wavelength": 40, "amplitude": 8},
      "lakes": {"type": "lakes", "input": "hills", "min_area": 10},
      "tents": {"type": "scatter", "input": "hills", "spacing": 9, "file": "tent.obj", "variation": 1}})");
  const Value job = from_above(0, 1, R"(, "size": 48, "subdivision": {"dicing_rate": 4})")
                        .with("samples", 2)
                        .with("camera", Value::parse(R"({"position": [900, 9, 0], "look_at": [850, 0, 0],
                                                         "above_ground": true})"));
  EXPECT_EQ(render_outputs(job, 48).at("1"), render_outputs(job, 1000).at("1"));
}

TEST_F(Landscape, OnItsOwnItHasABlueSkyAndGreenGround) {
  write_bowl("");
  const Image picture = render_outputs(Value::parse(R"({"objects": [{"terrain": "land.json", "position": [0, -100, 0]}],
      "environment": null, "samples": 4, "camera": {"position": [-100, 30, 100], "look_at": [-100, 30, 0], "fov": 90}})"))
                            .at("1");
  const vec3 sky = mean_color(picture, {0, 0, 16, 2});
  const vec3 ground = mean_color(picture, {6, 14, 4, 2});
  EXPECT_GT(sky.b, 1.5F * sky.r);
  EXPECT_GT(ground.g, 1.5F * ground.b);
}

}  // namespace
}  // namespace kiln
