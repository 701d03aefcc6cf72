#include <fmt/core.h>

#include <glm/exponential.hpp>

#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

// For each kilometre at sea level. Aerosols absorb a tenth of what they stop.
constexpr vec3 kMolecules(0.007, 0.014, 0.031);
constexpr vec3 kAerosols = vec3(0.008, 0.009, 0.011) / 0.9F;

class AerialPerspectiveTest : public RenderJob {
 protected:
  // A level ray from the origin along -Z, in a narrow view.
  vec3 seen(const std::string& sky, const std::string& objects, double look_up = 0, int samples = 16) {
    return mean_color(render(fmt::format(
        R"({{"environment": {{"sky": {{"atmosphere": true, {}}}}}, "objects": [{}], "samples": {},
            "materials": {{"*": {{"type": "pbr", "specular": 0, "color": 0, "emission": {}}}}},
            "camera": {{"position": [0, 1, 0], "look_at": [0, {}, -1000], "fov": 0.01}}}})",
        sky, objects, samples, glow_, 1 + look_up)));
  }

  static std::string wall_at(double distance) {
    return fmt::format(R"({{"shape": "box", "size": [{}, 2, 2], "position": [0, 1, {}]}})", distance / 100,
                       -distance - 1);
  }

  double glow_ = 0;
};

TEST_F(AerialPerspectiveTest, DimsByBeersLaw) {
  const vec3 extinction = kMolecules + 2.0F * kAerosols;
  const vec3 haze = seen(R"("haze": 2)", wall_at(10'000));
  glow_ = 1;
  EXPECT_TRUE(is_near(seen(R"("haze": 2)", wall_at(10'000)) - haze, glm::exp(-10.0F * extinction), 0.005F));
}

TEST_F(AerialPerspectiveTest, ThinsWithHeight) {
  // From 3 km up, along a line 5 km long.
  const auto floor = [&](double glow) {
    return mean_color(render(fmt::format(
        R"({{"environment": {{"sky": {{"atmosphere": true}}}}, "objects": [{{"shape": "plane", "material": "lit"}}],
            "materials": {{"lit": {{"type": "unlit", "color": {}}}}},
            "camera": {{"position": [0, 3000, 4000], "look_at": [0, 0, 0], "fov": 0.01}}}})",
        glow)));
  };
  const auto column = [](float scale_height) { return scale_height * (1 - std::exp(-3 / scale_height)) * 5 / 3; };
  EXPECT_TRUE(is_near(floor(1) - floor(0), glm::exp(-kMolecules * column(8) - kAerosols * column(1.2F)), 0.002F));
}

TEST_F(AerialPerspectiveTest, ABlackRidgeFadesToTheHorizonByKoschmiedersLaw) {
  for (const char* sky : {R"("elevation": 40)", R"("elevation": 6, "azimuth": 150)"}) {
    const vec3 horizon = seen(sky, "", 0.1);
    for (const float kilometres : {2.0F, 10.0F}) {
      const vec3 faded = 1.0F - glm::exp(-kilometres * (kMolecules + kAerosols));
      EXPECT_TRUE(is_near(seen(sky, wall_at(1000 * kilometres)), horizon * faded)) << sky << kilometres;
    }
  }
}

TEST_F(AerialPerspectiveTest, LiesBeforeAVolumeAsBeforeAWall) {
  const auto cloud = [&](const char* volume) {
    return mean_color(render(fmt::format(
        R"({{"environment": {{"sky": {{"atmosphere": true, "elevation": 90}}}}, "samples": 64,
            "objects": [{{"shape": "box", "size": [9, 2, 20], "position": [0, 1, -10010], "material": "cloud"}}],
            "materials": {{"cloud": {{"type": "graph", "volume": {}}}}},
            "camera": {{"position": [0, 1, 0], "look_at": [0, 1, -1000], "fov": 0.01}}}})",
        volume)));
  };
  const vec3 kept = glm::exp(-10.0F * (kMolecules + kAerosols));
  const vec3 haze = seen(R"("elevation": 90)", "", 0.1) * (1.0F - kept);
  EXPECT_TRUE(is_near(cloud(R"({"type": "principled_volume", "color": 0, "emission_strength": 1})"), haze + kept));
  const char* patterned = R"({"type": "principled_volume", "color": 0.0001,
      "density": {"type": "map_range", "to_min": 1, "to_max": 2, "value": {"type": "noise_texture"}}})";
  EXPECT_TRUE(is_near(cloud(patterned), haze, 0.03F));
}

TEST_F(AerialPerspectiveTest, AShadowCatcherWithNoShadowCannotBeSeen) {
  const auto view = [&](const char* position) {
    return mean_color(render(fmt::format(
        R"({{"environment": {{"sky": {{"atmosphere": true, "distance_scale": 1000}}}},
            "objects": [{{"shape": "plane", "position": [{}], "material": "floor"}}],
            "materials": {{"floor": {{"type": "shadow_catcher"}}}},
            "camera": {{"position": [0, 1, 20], "look_at": [0, 0, 0], "fov": 1}}}})",
        position)));
  };
  EXPECT_TRUE(is_near(view("0, 0, 0"), view("500, 0, 0")));
}

TEST_F(AerialPerspectiveTest, ADistanceScaleStandsForALargerScene) {
  EXPECT_TRUE(is_near(seen(R"("distance_scale": 4)", wall_at(2000)), seen(R"("haze": 1)", wall_at(8000)), 0.005F));
}

TEST_F(AerialPerspectiveTest, FarLandAndThePlainMeetTheSkyWithNoSeam) {
  for (const char* sky : {R"("elevation": 50)", R"("elevation": 3, "azimuth": 170)", R"("elevation": -3)"}) {
    const vec3 above = seen(sky, "", 0.2);
    const std::string thick = fmt::format(R"({}, "distance_scale": 1000)", sky);
    EXPECT_TRUE(is_near(seen(thick, "", -0.2), above, 0.01F)) << sky;
    EXPECT_TRUE(is_near(seen(thick, wall_at(3000)), above, 0.01F)) << sky;
  }
}

TEST_F(AerialPerspectiveTest, AirGlowsWithSunlightOnlyWhereNothingShadesIt) {
  const std::string sky = R"("elevation": 90)";
  const auto roofed = [&](double length) {
    const std::string roof = R"({{"shape": "box", "size": [400, 1, {}], "position": [0, 50, {}]}})";
    return seen(sky, wall_at(2000) + ", " + fmt::format(fmt::runtime(roof), length, 10 - length / 2), 0, 256).r;
  };
  const float open = seen(sky, wall_at(2000)).r;
  const float shaded = roofed(2100);
  EXPECT_LT(shaded, 0.8F * open);
  EXPECT_GT(shaded, 0.1F * open);
  EXPECT_NEAR(roofed(1010), (open + shaded) / 2, 0.02F * open);
}

TEST_F(AerialPerspectiveTest, AirInShadowIsSmoothAtFewSamples) {
  const auto under_roof = [&](int samples) {
    return render(fmt::format(R"({{"environment": {{"sky": {{"atmosphere": true, "elevation": 90, "haze": 3}}}},
        "objects": [{{"shape": "plane"}}, {{"shape": "plane", "size": 20000, "position": [0, 3100, 0]}}],
        "materials": {{"*": {{"type": "unlit", "color": 0}}}}, "samples": {},
        "camera": {{"position": [0, 3000, 4000], "look_at": [0, 0, 0], "fov": 0.01}}}})",
                              samples));
  };
  const vec3 converged = mean_color(under_roof(256));
  const Image quick = under_roof(16);
  for (int x = 0; x < 16; ++x) EXPECT_TRUE(is_near(mean_color(quick, {x, 0, 1, 1}), converged, 0.05F)) << x;
}

TEST_F(AerialPerspectiveTest, IsOffUnlessAskedFor) {
  folder_.write("land.json", R"({"kind": "terrain", "size": 17, "extent": 1000, "nodes": {"hills": {"type": "fbm"}},
      "outputs": [{"node": "hills", "file": "height.exr"}]})");
  for (const char* object : {R"({"shape": "plane"})", R"({"terrain": "land.json"})"}) {
    const Image image = render(fmt::format(R"({{"environment": {{"sky": {{}}}}, "objects": [{}],
        "materials": {{"*": {{"type": "unlit", "color": 0}}}},
        "camera": {{"position": [0, 5000, 1], "look_at": [0, 0, 0], "fov": 0.01}}}})",
                                           object));
    EXPECT_EQ(mean_color(image), vec3(0)) << object;
  }
}

TEST_F(AerialPerspectiveTest, GivesTheSameBitsAtAnyTileSize) {
  const std::string job = R"({"size": [48, 32], "environment": {"sky": {"atmosphere": true, "distance_scale": 500}},
      "objects": [{"shape": "sphere"}, {"shape": "plane", "position": [0, -1, 0]}]})";
  EXPECT_EQ(render(job, 16).encode(), render(job, 48).encode());
}

}  // namespace
}  // namespace kiln
