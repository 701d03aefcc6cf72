#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/error.h"
#include "core/raster.h"
#include "core/render_block.h"
#include "job/job.h"
#include "plan/plan.h"
#include "render/denoise/denoiser.h"
#include "tests/render/render_job.h"
#include "tests/support/memory_blobs.h"

namespace kiln {
namespace {

using glm::vec3;

class Frames : public RenderJob {
 protected:
  // A little of everything, at a size that no block or tile divides.
  static Value still_life(const std::string& more = "") {
    return Value::parse(fmt::format(R"({{
      "objects": [{{"shape": "plane", "material": "floor"}}, {{"shape": "sphere", "position": [0, 1, 0], "material": "gold"}},
                  {{"shape": "box", "position": [1.5, 0.5, 1], "material": "toon"}},
                  {{"shape": "box", "position": [-1.5, 0.5, 1], "material": "veil"}}],
      "materials": {{"floor": {{"type": "pbr", "color": {{"type": "checker", "space": "world", "scale": 1}}}},
                     "gold": {{"type": "pbr", "color": [1, 0.8, 0.3], "metallic": 1, "roughness": 0.2}},
                     "toon": {{"type": "gradient", "shadows": true}}, "veil": {{"type": "pbr", "alpha": 0.5, "emission": 1}}}},
      "lights": [{{"type": "disc", "position": [1, 4, 1], "intensity": 10}}], "environment": {{"color": 0.3}},
      "camera": {{"position": [0, 2, 6], "look_at": [0, 1, 0]}}, "size": [150, 83], "samples": 40 {}}})",
                                    more));
  }
  Image picture(const Value& job, int tile = 0) { return render_outputs(job, tile).at("1"); }
};

double squared_error(const Image& image, const Image& truth) {
  double sum = 0;
  for (int y = 0; y < image.rect().height; ++y) {
    for (int x = 0; x < image.rect().width; ++x)
      sum += std::pow(image.at(1, x, y) - truth.at(1, x, y), 2) / (truth.at(1, x, y) + 0.1);
  }
  return sum / static_cast<double>(image.rect().size().area());
}

TEST_F(Frames, APlanListsTheMeshesThatItsFramesShareOnlyOnce) {
  MemoryBlobs blobs;
  const Value job = still_life(R"(, "kind": "render", "turntable": 50)");
  const Plan plan = make_plan(load_job({folder_.write("job.json", job.dump())}, blobs).settings, {});
  ASSERT_EQ(plan.outputs.size(), 50);
  const auto& shared = plan.stages[plan.outputs[0].stage].shared_assets;
  ASSERT_NE(shared, nullptr);
  EXPECT_EQ(shared->size(), 3);
  for (const PlanOutput& output : plan.outputs) {
    EXPECT_EQ(plan.stages[output.stage].shared_assets, shared);
    EXPECT_EQ(plan.stages[output.stage].assets.size(), 1);
  }
}

TEST_F(Frames, NoPixelDependsOnTheTileSize) {
  const Value job = still_life(R"(, "adaptive": true, "filter": "blackman_harris", "post": [{"type": "outline"}])");
  const Image whole = picture(job, 256);
  for (const int tile : {1, 37}) EXPECT_TRUE(picture(job, tile) == whole) << tile;
  EXPECT_FALSE(picture(job.with("seed", 1), 256) == whole);
}

TEST_F(Frames, NoPixelDependsOnTheBlockThatWasTracedBefore) {
  const Value job = Value::parse(R"({"size": [128, 96], "samples": 8, "environment": {"color": 1},
      "objects": [{"shape": "plane", "material": "stylised"}, {"shape": "sphere", "position": [0, 1, 0], "material": "real"},
                  {"shape": "sphere", "radius": 0.6, "position": [1.8, 0.6, 0], "material": "real"}],
      "materials": {"stylised": {"type": "phong"}, "real": {"type": "pbr", "roughness": 0.4}},
      "camera": {"position": [0, 3, 6], "look_at": [0, 1, 0]}})");
  const Image whole = picture(job, 128);
  for (const int tile : {16, 32}) EXPECT_TRUE(picture(job, tile) == whole) << tile;
}

TEST_F(Frames, ACropIsThatPartOfTheWholeFrame) {
  const Image whole = picture(still_life());
  const Image part = picture(still_life(R"(, "crop": {"position": [21, 30], "size": [70, 41]})"), 32);
  ASSERT_EQ(part.rect(), (Rect{0, 0, 70, 41}));
  for (int y = 0; y < 41; ++y) {
    for (int x = 0; x < 70; ++x) ASSERT_EQ(part.at(0, x, y), whole.at(0, x + 21, y + 30)) << x << ", " << y;
  }
}

TEST_F(Frames, AdaptiveSamplingStopsSmoothPixelsAndKeepsTheBrightness) {
  // The floor is smooth, but for the soft edge of the shadow.
  const Value job = Value::parse(R"({"size": 96, "samples": 256, "lights": [{"type": "sun", "angle": 4}],
      "objects": [{"shape": "plane"}, {"shape": "sphere", "radius": 0.5, "position": [0, 1, 0]}],
      "materials": {"*": {"type": "pbr", "specular": 0, "color": 0.5}},
      "camera": {"position": [0, 5, 3], "look_at": [0, 0, 0]}})");
  const Image full = picture(job);
  const Image adaptive = picture(job.with("adaptive", true));
  EXPECT_FALSE(adaptive == full);
  EXPECT_TRUE(is_near(mean_color(adaptive), mean_color(full), 0.002F));
  // It adds less error than another seed does.
  EXPECT_LT(squared_error(adaptive, full), 0.2 * squared_error(picture(job.with("seed", 1)), full));
}

TEST_F(Frames, EachFilterSpreadsAnEdgeByItsOwnShape) {
  // The share of each filter that lies over half a pixel from its centre, on one side, integrated exactly.
  for (const auto& [filter, beyond] :
       {std::pair("box", 0.0F), {"tent", 0.125F}, {"gaussian", 0.1529F}, {"blackman_harris", 0.1186F}}) {
    const Image image =
        render(fmt::format(R"({{"filter": "{}", "samples": 1024, "materials": {{"white": {{"type": "unlit"}}}},
        "objects": [{{"shape": "box", "size": 10, "position": [5, 0, 0], "material": "white"}}],
        "camera": {{"position": [0, 0, 20], "look_at": [0, 0, 0], "orthographic": true, "height": 1}}}})",
                           filter));
    EXPECT_NEAR(mean_color(image, {7, 0, 1, 16}).x, beyond, 0.002) << filter;
    EXPECT_NEAR(mean_color(image, {8, 0, 1, 16}).x, 1 - beyond, 0.002) << filter;
  }
}

TEST_F(Frames, OnlyWhatIsAtTheFocusIsSharp) {
  const auto beside_edge = [&](double focus) {
    return mean_color(render(fmt::format(R"({{"samples": 256, "materials": {{"white": {{"type": "unlit"}}}},
        "objects": [{{"shape": "box", "size": [10, 10, 0.001], "position": [5, 0, 0], "material": "white"}}],
        "camera": {{"position": [0, 0, 4], "look_at": [0, 0, 0], "fov": 2, "aperture": 0.5, "focus_distance": {}}}}})",
                                         focus)),
                      {7, 0, 1, 16})
        .x;
  };
  EXPECT_LT(beside_edge(4), 0.01);
  EXPECT_GT(beside_edge(2), 0.45);
}

TEST_F(Frames, ATransparentFrameIsPremultipliedByItsCoverage) {
  const Image image = render(R"({"transparent": true, "environment": {"color": 5}, "samples": 256,
      "materials": {"veil": {"type": "unlit", "color": 0.8, "alpha": 0.5}},
      "objects": [{"shape": "plane", "size": 10, "position": [5, 0, 0], "material": "veil"}],
      "camera": {"position": [0, 1, 0], "look_at": [0, 0, 0], "up": [0, 0, -1]}})");
  EXPECT_EQ(image.at(0, 3, 3), 0);
  EXPECT_EQ(image.at(3, 3, 3), 0);
  EXPECT_NEAR(image.at(0, 12, 3), 0.8F * image.at(3, 12, 3), 1e-5);
  EXPECT_TRUE(is_near(mean_color(image, {8, 0, 8, 16}), vec3(0.4F), 0.02F));
}

TEST_F(Frames, AShadowCatcherShowsOnlyItsShadow) {
  // A ball of radius 1 at a height of 2 hides a quarter of the cosine-weighted sky.
  const std::string ball = R"({"shape": "sphere", "position": [0, 2, 0]})";
  const std::string catcher = R"({"type": "shadow_catcher"})";
  EXPECT_TRUE(is_near(floor_color(catcher, R"({"environment": {"color": 2}})"), vec3(2), 1e-5F));
  EXPECT_TRUE(is_near(floor_color(catcher, fmt::format(R"({{"environment": {{"color": 2}}, "objects": [{}]}})", ball)),
                      vec3(1.5F), 0.02F));

  const Image clear = render(fmt::format(R"({{"environment": {{"color": 2}}, "transparent": true, "samples": 1024,
      "objects": [{}, {{"shape": "plane", "material": "floor"}}], "materials": {{"floor": {}}},
      "camera": {{"position": [0, 0.5, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "fov": 1}}}})",
                                         ball, catcher));
  EXPECT_EQ(mean_color(clear), vec3(0));
  EXPECT_NEAR(clear.at(3, 8, 8), 0.25, 0.03);
}

TEST_F(Frames, PassesDescribeWhatTheCameraSees) {
  const auto outputs = render_outputs(Value::parse(R"({"passes": ["albedo", "normal", "depth", "object_id"],
      "materials": {"red": {"type": "pbr", "color": [0.9, 0.2, 0.1]}}, "environment": {"color": 0.5},
      "objects": [{"shape": "box", "position": [9, 9, 9]}, {"shape": "box", "position": [0.5, 0, 0], "material": "red"}],
      "camera": {"position": [0, 0, 3], "look_at": [0, 0, 0], "fov": 15}})"));
  EXPECT_EQ(outputs.at("1").channels(), 4);
  const Image& guides = outputs.at("1.guides");
  EXPECT_NEAR(guides.at(kAlbedoGuide, 12, 2), 0.9, 1e-5);
  EXPECT_NEAR(guides.at(kNormalGuide + 2, 12, 2), 1, 1e-5);
  const Image& surfaces = outputs.at("1.surfaces");
  EXPECT_NEAR(surfaces.at(0, 12, 2), 2.5, 1e-5);
  EXPECT_EQ(surfaces.at(4, 12, 2), 2);
  EXPECT_EQ(surfaces.at(4, 2, 2), 0);
}

#ifdef KILN_FOUND_DENOISER
// Otherwise the tests below would skip, and nobody would notice.
TEST_F(Frames, ABuildThatFoundTheDenoiserHasIt) { EXPECT_TRUE(Denoiser::is_available()); }
#endif

TEST_F(Frames, DenoisingRemovesMostOfTheError) {
  const Value job = still_life(R"(, "denoise": true)").with("samples", 4);
  if (!Denoiser::is_available()) GTEST_SKIP() << "built without the denoiser";
  const Image truth = picture(still_life().with("samples", 512));
  const Image clean = picture(job);
  EXPECT_LT(squared_error(clean, truth), 0.5 * squared_error(picture(job.with("denoise", false)), truth));
  EXPECT_TRUE(picture(job, 16) == clean);
}

TEST_F(Frames, DenoisingSmoothsACaughtShadowAndKeepsTheObjectOpaque) {
  if (!Denoiser::is_available()) GTEST_SKIP() << "built without the denoiser";
  const Value job = Value::parse(R"({"objects": [{"shape": "sphere", "position": [0, 1, 0]}], "floor": "shadow",
      "transparent": true, "environment": {}, "size": [96, 64], "samples": 16,
      "camera": {"position": [0, 3, 7], "look_at": [0, 0.5, 0]}})");
  const Image truth = picture(job.with("samples", 1024));
  const auto shadow_error = [&](const Image& image) {
    double sum = 0;
    for (int y = 0; y < 64; ++y) {
      for (int x = 0; x < 96; ++x)
        sum += truth.at(0, x, y) == 0 ? std::pow(image.at(3, x, y) - truth.at(3, x, y), 2) : 0;
    }
    return sum;
  };
  const Image clean = picture(job.with("denoise", true));
  EXPECT_LT(shadow_error(clean), 0.1 * shadow_error(picture(job)));
  EXPECT_EQ(clean.at(3, 48, 26), 1);
  EXPECT_EQ(clean.at(3, 95, 0), 0);
}

TEST_F(Frames, ASampleThatIsNotFiniteFailsATest) {
  EXPECT_THROW(render(R"({"objects": [{"shape": "plane"}], "camera": {"position": [0, 1, 1], "look_at": [0, 0, 0]},
      "materials": {"*": {"type": "phong", "color": 1e9}},
      "lights": [{"type": "point", "position": [0, 1e-3, 0], "intensity": 1e30, "color": 1e6}]})"),
               Error);
}

TEST_F(Frames, DenoisedTilesMeetWithoutASeam) {
  if (!Denoiser::is_available()) GTEST_SKIP() << "built without the denoiser";
  const Value job = still_life(R"(, "denoise": true)").with("samples", 2).with("size", Value::list({1400, 48}));
  const Image tiled = render_outputs(job).at("1");
  change_plan_ = [](Plan& plan) {
    Stage& denoise = *std::ranges::find(plan.stages, "render.denoise", &Stage::kernel);
    ASSERT_GT(denoise.tiling.count(), 1);
    denoise.tiling.tile = denoise.tiling.grid;
  };
  EXPECT_LT(squared_error(tiled, render_outputs(job).at("1")), 1e-10);
}

TEST_F(Frames, AnAnimationIsMeteredAfterItsGrade) {
  const auto outputs =
      render_outputs(Value::parse(R"({"environment": {"color": 0.25}, "camera": {"position": [0, 0, 1]},
      "frames": "1", "samples": 1, "tonemap": {"type": "hdr_view"}, "post": [{"type": "outline"}, {"type": "grade", "exposure": 1}]})"));
  EXPECT_TRUE(is_near(mean_color(outputs.at("meter.1")), vec3(0.5F)));
}

TEST_F(Frames, AFrameOfAFlyThroughEqualsThatFrameAlone) {
  const Value job = still_life().with("samples", 4).with("camera", Value::parse(R"({"look_at": [0, 1, 0],
      "keyframes": [{"frame": 1, "position": [0, 2, 6]}, {"frame": 3, "position": [5, 3, 2]}]})"));
  const auto sequence = render_outputs(job.with("frames", "1-3"));
  EXPECT_TRUE(sequence.at("3") == render_outputs(job.with("frames", "3")).at("3"));
  EXPECT_FALSE(is_near(mean_color(sequence.at("1")), mean_color(sequence.at("3"))));
}

TEST_F(Frames, AnEmptySceneShowsTheEnvironment) {
  EXPECT_TRUE(
      is_near(mean_color(render(R"({"environment": {"color": [0.1, 0.2, 0.3]}, "camera": {"position": [0, 0, 1]}})")),
              vec3(0.1F, 0.2F, 0.3F), 1e-5F));
}

}  // namespace
}  // namespace kiln
