#include <fmt/core.h>

#include <glm/exponential.hpp>

#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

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
  // For each kilometre at sea level: the molecules, and the aerosols with what they absorb.
  const vec3 extinction = vec3(0.007, 0.014, 0.031) + 2.0F * vec3(0.008, 0.009, 0.011) / 0.9F;
  const vec3 haze = seen(R"("haze": 2)", wall_at(10'000));
  glow_ = 1;
  EXPECT_TRUE(is_near(seen(R"("haze": 2)", wall_at(10'000)) - haze, glm::exp(-10.0F * extinction), 0.005F));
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

TEST_F(AerialPerspectiveTest, IsOffForASceneWithoutTerrain) {
  const Image image = render(fmt::format(R"({{"environment": {{"sky": {{}}}}, "objects": [{}],
      "materials": {{"*": {{"type": "unlit", "color": 0}}}},
      "camera": {{"position": [0, 1, 0], "look_at": [0, 1, -1], "fov": 0.01}}}})",
                                         wall_at(5000)));
  EXPECT_EQ(mean_color(image), vec3(0));
}

TEST_F(AerialPerspectiveTest, GivesTheSameBitsAtAnyTileSize) {
  const std::string job = R"({"size": [48, 32], "environment": {"sky": {"atmosphere": true, "distance_scale": 500}},
      "objects": [{"shape": "sphere"}, {"shape": "plane", "position": [0, -1, 0]}]})";
  EXPECT_EQ(render(job, 16).encode(), render(job, 48).encode());
}

}  // namespace
}  // namespace kiln
