#include <fmt/core.h>

#include <numbers>

#include "tests/render/reference_brdf.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using LightTransport = SmallAndAsShipped;
using glm::vec3;

constexpr float kPi = std::numbers::pi_v<float>;
// Lambert's law exactly: its radiance is the irradiance over pi.
constexpr const char* kWhiteMatt = R"({"type": "pbr", "specular": 0})";

// The share of the view from a point that a square of this half side fills, centred one metre above it.
float square_form_factor(float half) {
  const float slant = std::sqrt(1 + half * half);
  return 4 / kPi * half / slant * std::atan(half / slant);
}

TEST_P(LightTransport, AFurnaceShowsTheSpecificationsAlbedo) {
  const std::string job = R"({"environment": {"color": 1}, "camera": {"position": [0, 3, 4], "look_at": [0, 0, 0],
                              "orthographic": true, "height": 0.01}})";
  for (const double metallic : {0.0, 1.0}) {
    for (const double roughness : {0.2, 0.5, 1.0}) {
      const std::string material = fmt::format(
          R"({{"type": "pbr", "color": [1, 0.6, 0.2], "metallic": {}, "roughness": {}}})", metallic, roughness);
      const vec3 albedo = ReferenceBrdf{{1, 0.6, 0.2}, metallic, roughness}.albedo({0.8, 0, 0.6});
      EXPECT_TRUE(is_near(floor_color(material, job), albedo)) << material;
    }
  }
}

TEST_P(LightTransport, AGlowingRoomSumsItsBouncesAsAGeometricSeries) {
  for (const int bounces : {0, 1, 12}) {
    const Image image = render(fmt::format(R"({{"max_bounces": {}, "size": [64, 64], "samples": 128,
        "objects": [{{"shape": "box", "size": [2, 3, 4], "material": "wall"}}],
        "materials": {{"wall": {{"type": "pbr", "specular": 0, "color": [0.7, 0.4, 0.1], "emission": 1}}}},
        "camera": {{"position": [0, 0, 1], "look_at": [1, 1, 0], "fov": 100}}}})",
                                           bounces));
    const vec3 albedo(0.7F, 0.4F, 0.1F);
    EXPECT_TRUE(is_near(mean_color(image), (1.0F - glm::pow(albedo, vec3(bounces + 2))) / (1.0F - albedo), 0.005F))
        << bounces;
  }
}

TEST_P(LightTransport, ASunGivesItsIrradianceWhateverItsSize) {
  for (const double angle : {0.0, 0.53, 40.0}) {
    const std::string job = fmt::format(
        R"({{"lights": [{{"type": "sun", "direction": [0.6, -0.8, 0], "intensity": 3, "angle": {}}}]}})", angle);
    EXPECT_TRUE(is_near(floor_color(kWhiteMatt, job), vec3(3 * 0.8F / kPi))) << angle;
  }
}

TEST_P(LightTransport, APointLightFallsWithTheSquareOfItsDistance) {
  EXPECT_TRUE(
      is_near(floor_color(kWhiteMatt, R"({"lights": [{"type": "point", "position": [3, 4, 0], "intensity": 50}]})"),
              vec3(50.0F / 25 * 0.8F / kPi)));
}

TEST_P(LightTransport, ASpotLightsOnlyItsCone) {
  const auto aimed_at = [&](double x) {
    return floor_color(kWhiteMatt, fmt::format(R"({{"lights": [{{"type": "spot", "position": [0, 2, 0],
        "look_at": [{}, 0, 0], "angle": 40, "intensity": 8}}]}})",
                                               x));
  };
  EXPECT_TRUE(is_near(aimed_at(0.2), vec3(2 / kPi)));
  EXPECT_EQ(aimed_at(1), vec3(0));
}

TEST_P(LightTransport, AreaLightsGiveTheirFormFactors) {
  EXPECT_TRUE(is_near(
      floor_color(kWhiteMatt, R"({"lights": [{"type": "disc", "position": [0, 1, 0], "radius": 2, "intensity": 1}]})"),
      vec3(0.8F)));
  EXPECT_TRUE(
      is_near(floor_color(kWhiteMatt,
                          R"({"lights": [{"type": "rectangle", "position": [0, 1, 0], "size": 3, "intensity": 1}]})"),
              vec3(square_form_factor(1.5F))));
}

TEST_P(LightTransport, AHundredLampsGiveTheirFormFactor) {
  std::string lights;
  for (int i = 0; i < 100; ++i) {
    lights += fmt::format(R"({}{{"type": "rectangle", "position": [{}, 1, {}], "size": 0.3, "intensity": 1}})",
                          i > 0 ? "," : "", (i % 10 - 4.5) * 0.3, (std::floor(i / 10.0) - 4.5) * 0.3);
  }
  EXPECT_TRUE(
      is_near(floor_color(kWhiteMatt, fmt::format(R"({{"lights": [{}]}})", lights)), vec3(square_form_factor(1.5F))));
}

TEST_P(LightTransport, AGlowingFaceLightsItsBackOnlyIfDoubleSided) {
  const auto lit_by = [&](const std::string& lamp, int rotation) {
    return floor_color(
        kWhiteMatt, fmt::format(R"({{"max_bounces": 0, "samples": 256, "materials": {{"lamp": {{"type": "pbr", {}}}}},
        "objects": [{{"shape": "plane", "size": 3, "position": [0, 1, 0], "rotation": [{}, 0, 0], "material": "lamp"}}]}})",
                                lamp, rotation));
  };
  const vec3 lit(square_form_factor(1.5F));
  EXPECT_TRUE(is_near(lit_by(R"("emission": 1)", 0), lit));
  EXPECT_TRUE(is_near(lit_by(R"("emission": 1, "double_sided": false)", 180), lit));
  EXPECT_EQ(lit_by(R"("emission": 1, "double_sided": false)", 0), vec3(0));
  EXPECT_TRUE(is_near(lit_by(R"("emission": 1, "alpha": 0.25)", 0), lit * 0.25F, 0.02F));
  EXPECT_TRUE(is_near(lit_by(R"("emission": {"type": "checker", "even": 2, "odd": 0})", 0), lit));
}

TEST_P(LightTransport, AlphaThinsAShadow) {
  const auto under = [&](const std::string& alpha) {
    return floor_color(kWhiteMatt, fmt::format(R"({{"samples": 512, "lights": [{{"type": "sun", "intensity": {}}}],
        "materials": {{"veil": {{"type": "unlit", "color": 0, {}}}}},
        "objects": [{{"shape": "plane", "position": [0, 1, 0], "material": "veil"}},
                    {{"shape": "plane", "position": [0, 2, 0], "material": "veil"}}]}})",
                                               kPi, alpha));
  };
  EXPECT_TRUE(is_near(under(R"("alpha": 0.3)"), vec3(0.49F)));
  EXPECT_TRUE(is_near(under(R"("alpha": 0.3, "alpha_mode": "mask")"), vec3(1)));
  EXPECT_EQ(under(R"("alpha": 0.6, "alpha_mode": "mask")"), vec3(0));
  EXPECT_EQ(under(R"("alpha": 0.3, "alpha_mode": "opaque")"), vec3(0));
}

TEST_P(LightTransport, TheCameraSeesThroughASingleSidedRoofThatStillCastsAShadow) {
  EXPECT_TRUE(is_near(floor_color(R"({"type": "pbr", "specular": 0, "emission": [0, 0, 1]})", R"({"max_bounces": 0,
      "lights": [{"type": "sun"}], "materials": {"roof": {"type": "unlit", "color": [1, 0, 0], "double_sided": false}},
      "objects": [{"shape": "plane", "position": [0, 0.25, 0], "rotation": [180, 0, 0], "material": "roof"}]})"),
                      vec3(0, 0, 1)));
}

TEST_P(LightTransport, APointLightFadesTowardsItsRange) {
  const auto with_range = [&](double range) {
    folder_.write("lamp.gltf",
                  fmt::format(R"({{"asset": {{"version": "2.0"}}, "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": {{"KHR_lights_punctual": {{"lights": [{{"type": "point", "intensity": 4, "range": {}}}]}}}},
        "scenes": [{{"nodes": [0]}}],
        "nodes": [{{"translation": [0, 2, 0], "extensions": {{"KHR_lights_punctual": {{"light": 0}}}}}}]}})",
                              range));
    return floor_color(kWhiteMatt, R"({"scene": "lamp.gltf", "light_scale": 1})");
  };
  EXPECT_TRUE(is_near(with_range(4), vec3((1 - 1.0F / 16) / kPi)));
  EXPECT_EQ(with_range(1.9), vec3(0));
}

TEST_P(LightTransport, AMirrorShowsEveryOneOfManyLamps) {
  std::string lights;
  for (int i = 0; i < 256; ++i) {
    lights += fmt::format(R"({}{{"type": "rectangle", "position": [{}, 3, {}], "size": 0.5, "intensity": 4}})",
                          i > 0 ? "," : "", i % 16 - 7.5, std::floor(i / 16.0) - 7.5);
  }
  for (const char* mirror :
       {R"({"type": "reflective", "reflectivity": 1})", R"({"type": "pbr", "metallic": 1, "roughness": 0})"}) {
    const std::string job = fmt::format(R"({{"lights": [{}], "camera": {{"position": [0, 1, 0], "look_at": [0, 0, 0],
        "up": [0, 0, -1], "orthographic": true, "height": 16}}}})",
                                        lights);
    EXPECT_TRUE(is_near(floor_color(mirror, job), vec3(1))) << mirror;
  }
}

// The far-off copies leave no room to copy the mesh, so all of them stay instanced.
TEST_P(LightTransport, AGlowingMeshGivesTheSameLightWhenItIsInstanced) {
  for (const int copies : {0, 400}) {
    std::string objects = R"({"shape": "sphere", "radius": 0.1, "position": [0, 2, 0], "material": "lamp"})";
    for (int i = 0; i < copies; ++i) {
      objects +=
          fmt::format(R"(, {{"shape": "sphere", "radius": 0.1, "position": [{}, -1000, 0], "material": "lamp"}})", i);
    }
    const std::string job = fmt::format(
        R"({{"objects": [{}], "materials": {{"lamp": {{"type": "pbr", "color": 0, "specular": 0, "emission": 400}}}}}})",
        objects);
    for (const char* floor : {kWhiteMatt, R"({"type": "phong", "specular": 0})"}) {
      EXPECT_TRUE(is_near(floor_color(floor, job), vec3(1), 0.02F)) << copies << floor;
    }
  }
}

TEST_P(LightTransport, NoRaySlipsThroughAClosedMesh) {
  for (const char* shape : {"sphere", "box"}) {
    const Image image = render(fmt::format(R"({{"size": 256, "samples": 16, "environment": {{"color": 1000}},
        "objects": [{{"shape": "{}", "rotation": [10, 20, 30], "material": "wall"}}], "materials": {{"wall": {}}},
        "max_bounces": 2, "camera": {{"position": [0.1, 0.2, 0.05], "look_at": [0, 0, -1], "fov": 120}}}})",
                                           shape, kWhiteMatt));
    EXPECT_EQ(mean_color(image), vec3(0)) << shape;
  }
}

TEST_P(LightTransport, SpecksThatAreMuchSmallerThanAPixelKeepTheirLight) {
  std::string specks;
  for (int i = 0; i < 2500; ++i) {
    specks += fmt::format(R"({}{{"shape": "box", "size": 0.01, "position": [{}, {}, 0], "material": "speck"}})",
                          i > 0 ? "," : "", (i % 50 - 24.5) * 0.1213, (std::floor(i / 50.0) - 24.5) * 0.1213);
  }
  const Value job = Value::parse(fmt::format(R"({{"objects": [{}], "size": 64, "environment": {{"color": 0.01}},
      "materials": {{"speck": {{"type": "unlit", "color": 100}}}},
      "camera": {{"position": [0, 0, 10], "look_at": [0, 0, 0], "orthographic": true, "height": 6.4}}}})",
                                             specks));
  const vec3 whole = mean_color(render_outputs(job.with("adaptive", false)).at("1"));
  EXPECT_TRUE(is_near(whole, vec3(0.01F + 2500 * 0.01F / (6.4F * 6.4F)), 0.06F));
  EXPECT_EQ(mean_color(render_outputs(job).at("1")), whole);
  EXPECT_TRUE(is_near(mean_color(render_outputs(job.with("adaptive", true)).at("1")), whole, 0.02F));
}

TEST_P(LightTransport, AWhiteFurnaceOfTooManySpheresToCopyStaysWhite) {
  std::string spheres;
  for (int i = 0; i < 400; ++i) {
    spheres += fmt::format(R"({}{{"shape": "sphere", "position": [{}, {}, {}], "material": "matt"}})", i > 0 ? "," : "",
                           3 * (i % 20) - 29, 3 * (i / 20) - 29, i % 3);
  }
  // The wide lens sends each packet's camera rays in all directions.
  const Image image =
      render(fmt::format(R"({{"objects": [{}], "materials": {{"matt": {}}}, "environment": {{"color": 1}},
      "camera": {{"position": [0, 0, 20], "look_at": [0, 0, 0], "aperture": 10}}, "size": [64, 64], "samples": 16,
      "max_bounces": 64}})",
                         spheres, kWhiteMatt));
  EXPECT_TRUE(is_near(mean_color(image), vec3(1)));
}

TEST_P(LightTransport, ASphereLooksTheSameAtAnyScale) {
  const auto at_scale = [&](double scale) {
    return mean_color(render(
        fmt::format(R"({{"lights": [{{"type": "sun", "direction": [1, -2, -1]}}], "environment": {{"color": 0.2}},
        "objects": [{{"shape": "sphere", "radius": {0}, "position": [0, {0}, 0]}}, {{"shape": "plane", "size": {1}}}],
        "camera": {{"position": [0, {2}, {2}], "look_at": [0, {0}, 0]}}}})",
                    scale, 1000 * scale, 4 * scale)));
  };
  EXPECT_TRUE(is_near(at_scale(0.0035), at_scale(1), 0.003F));
  EXPECT_TRUE(is_near(at_scale(5000), at_scale(1), 0.003F));
}

TEST_P(LightTransport, ClampLimitsBouncedLightAndLeavesDirectLight) {
  const std::string room = R"("objects": [{"shape": "box", "size": 4, "material": "floor"}],
                              "lights": [{"type": "point", "position": [0, 1, 0], "intensity": 300}])";
  const vec3 direct = floor_color(kWhiteMatt, fmt::format(R"({{{}, "max_bounces": 0}})", room));
  EXPECT_TRUE(is_near(floor_color(kWhiteMatt, fmt::format(R"({{{}, "max_bounces": 1, "clamp": 0.5}})", room)),
                      direct + 0.5F, 0.001F));
}

INSTANTIATE_TEST_SUITE_P(, LightTransport, testing::Bool(), LightTransport::name);

}  // namespace
}  // namespace kiln
