#include <fmt/format.h>

#include <numbers>

#include "core/error.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;
constexpr const char* kWhite = R"({"type": "graph", "surface": {"type": "diffuse", "color": 1}})";
// 177.83 candelas straight down, and half that to the side.
constexpr const char* kProfile =
    R"(IESNA:LM-63-2002\r\nTILT=NONE\r\n1 -1 2 3 1 1 2 0 0 0\r\n1 1 60\r\n0,90,180\r\n0\r\n88.915 44.4575 0\r\n)";

class Lights : public RenderJob {
 protected:
  // On a white floor. `more` continues the job.
  float irradiance(const std::string& lights, const std::string& more = "", const char* material = kWhite) {
    return kPi * floor_color(material, fmt::format(R"({{"samples": 64, "lights": [{}] {}}})", lights, more)).y;
  }

  static std::string point(const std::string& keys) {
    return fmt::format(R"({{"type": "point", "position": [0, 2, 0], "intensity": 8, {}}})", keys);
  }
  static std::string shaded_by(const std::string& strength) {
    return point(
        fmt::format(R"("shader": {{"type": "graph", "surface": {{"type": "emission", "strength": {}}}}})", strength));
  }
};

TEST_F(Lights, ASphereGivesWhatAPointGivesAndASoftOneALittleLess) {
  EXPECT_NEAR(irradiance(point(R"("radius": 1)")), 2, 0.01);
  EXPECT_NEAR(irradiance(point(R"("radius": 1, "soft_falloff": true)")), 8.0 / 5, 0.01);
  // All round, the radiance is 8 / (pi x 16).
  EXPECT_NEAR(irradiance(point(R"("radius": 4)")), 0.5, 0.01);
}

TEST_F(Lights, ABlendIsASmoothstepOverTheCosine) {
  // The floor is 30 degrees off the axis, which is 0.732 of the way in from 60.
  EXPECT_NEAR(irradiance(R"({"type": "spot", "position": [0, 2, 0], "direction": [1, -1.73205, 0], "intensity": 4,
                             "angle": 120, "blend": 1})"),
              0.8231, 0.003);
  EXPECT_NEAR(irradiance(R"({"type": "spot", "position": [0, 2, 0], "direction": [0, -1, 1], "intensity": 4,
                             "angle": 60, "blend": 0, "scale": [1, 2, 1]})"),
              1, 0.003);
}

TEST_F(Lights, AnEndlessAreaLightGivesTheSameAtAnySpreadAndByEitherSampling) {
  for (const char* keys : {R"("type": "rectangle", "size": 90, "solid_angle_sampling": true)",
                           R"("type": "rectangle", "size": 90, "spread": 100, "solid_angle_sampling": true)",
                           R"("type": "rectangle", "size": 90, "spread": 10)",
                           R"("type": "disc", "radius": 9, "aspect": 0.5, "spread": 0)"}) {
    EXPECT_NEAR(irradiance(fmt::format(R"({{"position": [0.2, 1, 0], "intensity": 1, {}}})", keys)), kPi, 0.03) << keys;
  }
}

TEST_F(Lights, ANegativeLightTakesLightAway) {
  EXPECT_NEAR(
      irradiance(R"({"type": "sun", "intensity": 3}, {"type": "point", "position": [0, 2, 0], "intensity": -4})"), 2,
      0.02);
}

TEST_F(Lights, ALightThatIsHiddenFromDiffuseRaysLeavesMattSurfacesDark) {
  for (const char* material :
       {kWhite, R"({"type": "pbr", "color": 1, "specular": 0, "roughness": 1, "metallic": 0})"}) {
    EXPECT_LT(irradiance(point(R"("visible_to_diffuse": false)"), "", material), 0.25);
    EXPECT_GT(irradiance(point(R"("visible_to_glossy": false)"), "", material), 1.75);
  }
  EXPECT_EQ(irradiance("", R"(, "environment": {"color": 1, "visible_to_diffuse": false})"), 0);
}

TEST_F(Lights, ALightWithoutShadowsOrWithoutMisKeepsItsStrength) {
  const std::string roof = R"(, "objects": [{"shape": "plane", "position": [0, 0.7, 0]}], "max_bounces": 0)";
  EXPECT_EQ(irradiance(point(R"("radius": 1)"), roof), 0);
  EXPECT_NEAR(irradiance(point(R"("radius": 1, "cast_shadows": false)"), roof), 2, 0.01);
  EXPECT_NEAR(irradiance(point(R"("radius": 1, "multiple_importance_sampling": false)")), 2, 0.01);
}

TEST_F(Lights, ALinkedLightMindsOnlyTheObjectsThatHaveItsTag) {
  const std::string roof =
      R"(, "max_bounces": 0, "objects": [{"shape": "plane", "position": [0, 0.7, 0], "tags": ["roof"]},
                                                              {"shape": "box", "position": [9, 0, 0], "tags": ["box"]}])";
  EXPECT_EQ(irradiance(point(R"("radius": 1, "blockers": "roof")"), roof), 0);
  EXPECT_NEAR(irradiance(point(R"("radius": 1, "blockers": "box")"), roof), 2, 0.01);
  EXPECT_EQ(irradiance(point(R"("radius": 1, "blockers": "box", "receivers": "box")"), roof), 0);
  EXPECT_THROW(irradiance(point(R"("receivers": "rof")"), roof), InputError);
}

TEST_F(Lights, TheCameraSeesALampOnlyIfAsked) {
  const auto seen = [&](const char* keys) {
    return mean_color(render(fmt::format(R"({{"camera": {{"position": [0, 0, 0], "look_at": [0, 0, -1]}},
      "objects": [{{"shape": "box", "position": [0, 0, 9]}}],
      "lights": [{{"type": "disc", "position": [0, 0, -1], "direction": [0, 0, 1], "radius": 5 {}}}]}})",
                                         keys)))
        .x;
  };
  EXPECT_EQ(seen(""), 0);
  EXPECT_NEAR(seen(R"(, "visible_to_camera": true)"), 10, 1e-3);
}

TEST_F(Lights, AShaderMultipliesALight) {
  EXPECT_NEAR(irradiance(shaded_by("3")), 6, 0.01);
  EXPECT_NEAR(irradiance(shaded_by(R"({"type": "light_falloff", "strength": 1, "output": "constant"})")), 8, 0.01);
  EXPECT_NEAR(irradiance(shaded_by(fmt::format(R"({{"type": "ies_texture", "profile": "{}"}})", kProfile))), 8 * kPi,
              0.03);
}

TEST_F(Lights, AnIesFileThatIsCutShortIsRefused) {
  const std::string profile(kProfile);
  for (size_t size = 0; size < profile.rfind(' '); size = profile.find(' ', size + 1)) {
    EXPECT_THROW(
        irradiance(shaded_by(fmt::format(R"({{"type": "ies_texture", "profile": "{}"}})", profile.substr(0, size)))),
        InputError);
  }
}

TEST_F(Lights, ASkysSunGivesTheSameLightHoweverSmallItIs) {
  const auto under = [&](const char* keys) {
    return irradiance("", fmt::format(R"(, "environment": {{"rotation": 70, "shader": {{"type": "graph", "surface": {{
      "type": "sky_texture", "sky_type": "single_scattering", "sun_elevation": 1, {}}}}}}})",
                                      keys));
  };
  const float wide = under(R"("sun_size": 0.1)");
  EXPECT_GT(wide, 4 * under(R"("sun_disc": false)"));
  EXPECT_NEAR(under(R"("sun_size": 0.0005)") / wide, 1, 0.02);
}

TEST_F(Lights, ShadedLightsGiveTheSameBitsAtAnyTileSize) {
  const std::string job = fmt::format(R"({{"size": 48, "samples": 4, "objects": [{{"shape": "sphere"}}], "lights": [{}],
    "environment": {{"strength": 0.1, "shader": {{"type": "graph", "surface": {{"type": "sky_texture", "sky_type": "preetham"}}}}}}}})",
                                      shaded_by(R"({"type": "light_falloff", "output": "linear"})"));
  EXPECT_TRUE(render(job, 16) == render(job, 48));
}

}  // namespace
}  // namespace kiln
