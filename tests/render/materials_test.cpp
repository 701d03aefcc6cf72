#include <fmt/core.h>

#include <glm/geometric.hpp>
#include <numbers>

#include "shaders/families.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

constexpr float kPi = std::numbers::pi_v<float>;

class Materials : public RenderJob {
 protected:
  // A binary PPM of 8-bit texels.
  void write_picture(const std::string& name, int width, const std::vector<uint8_t>& rgb) {
    folder_.write(name,
                  fmt::format("P6 {} {} 255\n", width, rgb.size() / 3 / width) + std::string(rgb.begin(), rgb.end()));
  }

  // The colour of a texture at one uv.
  vec3 texture_at(const std::string& keys, float u, float v) {
    return floor_color(fmt::format(R"({{"type": "unlit", "color": {{"type": "image", "file": "picture.ppm", "scale": 0,
                                        "offset": [{}, {}] {}}}}})",
                                   u, v, keys),
                       R"({"samples": 1})");
  }
};

// A sun of strength one, so an intensity of pi, whose light has this cosine on the floor.
std::string sun(float cosine, const std::string& color = "1") {
  return fmt::format(R"({{"type": "sun", "direction": [{}, {}, 0], "intensity": {}, "color": {}, "angle": 0}})",
                     -std::sqrt(1 - cosine * cosine), -cosine, kPi, color);
}

std::string lit_by(const std::string& lights, const std::string& more = "") {
  return fmt::format(R"({{"lights": [{}] {}}})", lights, more);
}

constexpr const char* kRoof = R"(, "objects": [{"shape": "plane", "position": [0, 1, 0]}])";

TEST_F(Materials, PhongIsBlinnsFormula) {
  const std::string phong =
      R"({"type": "phong", "color": [1, 0.5, 0], "specular": 0.4, "shininess": 10, "ambient": 0.1})";
  const vec3 color(1, 0.5F, 0);
  // With the view along the normal, the half vector is at half the light's angle.
  const float highlight = 0.4F * std::pow(std::cos(std::acos(0.8F) / 2), 10.0F);
  EXPECT_TRUE(is_near(floor_color(phong, lit_by(sun(0.8F))), color * 0.9F + highlight, 1e-3F));
  EXPECT_TRUE(is_near(floor_color(phong, lit_by(sun(0.8F), kRoof)), color * 0.1F, 1e-3F));
}

TEST_F(Materials, DiffusePhongMatchesDiffusePbrUnderEveryKindOfLight) {
  for (const std::string& job : {
           lit_by(sun(0.6F)),
           lit_by(R"({"type": "point", "position": [1, 2, 0], "intensity": 9})"),
           lit_by(R"({"type": "spot", "position": [0.7, 2, 0], "intensity": 9})"),
           lit_by(R"({"type": "rectangle", "position": [1, 2, 0]}, {"type": "disc", "position": [0, 1, 1]})"),
           std::string(R"({"max_bounces": 0, "materials": {"lamp": {"type": "pbr", "emission": 5}},
                           "objects": [{"shape": "box", "position": [1, 2, 0], "material": "lamp"}], "samples": 256})"),
       }) {
    const vec3 pbr = floor_color(R"({"type": "pbr", "color": [0.9, 0.5, 0.2], "specular": 0})", job);
    EXPECT_GT(pbr.x, 0.01F);
    EXPECT_TRUE(is_near(floor_color(R"({"type": "phong", "color": [0.9, 0.5, 0.2], "specular": 0})", job), pbr)) << job;
  }
}

TEST_F(Materials, PhongSumsMoreLightsThanItHasShadowRays) {
  std::string lights = R"({"type": "point", "position": [0, 3, 0], "intensity": 40})";
  vec3 sum(0);
  for (int i = 0; i < 11; ++i) {
    const vec3 color(static_cast<float>(i) / 10, 1, i % 2);
    const float cosine = 0.1F + 0.05F * static_cast<float>(i);
    lights += "," + sun(cosine, fmt::format("[{}, {}, {}]", color.x, color.y, color.z));
    sum += color * cosine;
  }
  // The ball hides only the point light.
  const std::string ball = R"(, "objects": [{"shape": "sphere", "radius": 0.1, "position": [0, 2, 0]}])";
  EXPECT_TRUE(is_near(floor_color(R"({"type": "phong", "specular": 0})", lit_by(lights, ball)), sum));
}

TEST_F(Materials, NormalShowsTheAbsoluteWorldNormal) {
  const Image image =
      render(R"({"objects": [{"shape": "sphere", "material": "n"}], "materials": {"n": {"type": "normal"}},
      "camera": {"position": [-2, -3, 6], "look_at": [0, 0, 0], "fov": 0.1}})");
  EXPECT_TRUE(is_near(mean_color(image), vec3(2, 3, 6) / 7.0F));
}

TEST_F(Materials, ANormalMapTiltsTowardsThePicturesRightAndTop) {
  write_picture("normals.ppm", 1, {204, 166, 221});
  const vec3 tilt = glm::normalize(vec3(204, 166, 221) / 127.5F - 1.0F);
  // The top of a plane's picture is towards -Z.
  const vec3 light = glm::normalize(vec3(1, 2, -2));
  EXPECT_TRUE(
      is_near(floor_color(R"({"type": "phong", "specular": 0, "normal_map": "normals.ppm"})",
                          lit_by(fmt::format(R"({{"type": "sun", "direction": [-1, -2, 2], "intensity": {}}})", kPi))),
              vec3(glm::dot(vec3(tilt.x, tilt.z, -tilt.y), light))));
}

TEST_F(Materials, ASteepNormalMapLeavesPolishedMetalBright) {
  write_picture("normals.ppm", 1, {240, 128, 188});
  EXPECT_TRUE(is_near(floor_color(R"({"type": "pbr", "metallic": 1, "roughness": 0, "normal_map": "normals.ppm"})",
                                  R"({"environment": {"color": 1}})"),
                      vec3(1)));
}

TEST_F(Materials, GradientLooksUpHalfOnePlusTheCosineForEachLight) {
  const std::string even = R"({"type": "gradient", "colors": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "color": 0.5})";
  EXPECT_TRUE(is_near(floor_color(even, lit_by(sun(0.6F))), vec3(0, 0.2F, 0.3F), 1e-3F));
  EXPECT_TRUE(
      is_near(floor_color(even, lit_by(sun(0.6F) + "," + sun(-0.8F, "[0.5, 1, 1]"))), vec3(0.2F, 0.3F, 0.3F), 1e-3F));
  const std::string placed =
      R"({"type": "gradient", "colors": [{"position": 0.7, "color": 0.2}, {"position": 0.9, "color": 1}])";
  EXPECT_TRUE(is_near(floor_color(placed + "}", lit_by(sun(0.6F))), vec3(0.6F), 1e-3F));
  EXPECT_TRUE(is_near(floor_color(placed + R"(, "stepped": true})", lit_by(sun(0.6F))), vec3(0.2F), 1e-3F));
}

TEST_F(Materials, SteppedEvenColoursGetEqualBands) {
  const std::string toon = R"({"type": "gradient", "colors": [0.1, 0.5, 0.9], "stepped": true})";
  for (const auto& [cosine, level] : {std::pair(-0.35F, 0.1F), {-0.32F, 0.5F}, {0.32F, 0.5F}, {0.35F, 0.9F}}) {
    EXPECT_TRUE(is_near(floor_color(toon, lit_by(sun(cosine))), vec3(level), 1e-3F)) << cosine;
  }
}

TEST_F(Materials, GradientReadsAStripWithoutWrapping) {
  write_picture("strip.ppm", 2, {255, 0, 0, 0, 0, 255});
  const std::string strip = R"({"type": "gradient", "texture": "strip.ppm"})";
  EXPECT_TRUE(is_near(floor_color(strip, lit_by(sun(0.25F))), vec3(0.25F, 0, 0.75F), 1e-3F));
  EXPECT_TRUE(is_near(floor_color(strip, lit_by(sun(1))), vec3(0, 0, 1), 1e-3F));
}

TEST_F(Materials, GradientIsShadowedOnlyIfAsked) {
  EXPECT_TRUE(is_near(floor_color(R"({"type": "gradient", "colors": [0.2, 1]})", lit_by(sun(1), kRoof)), vec3(1)));
  const std::string shadowed = R"({"type": "gradient", "colors": [0.2, 1], "shadows": true})";
  EXPECT_TRUE(is_near(floor_color(shadowed, lit_by(sun(1), kRoof)), vec3(0.2F)));
  EXPECT_TRUE(is_near(floor_color(shadowed, lit_by(sun(1))), vec3(1)));
}

TEST_F(Materials, ReflectiveBlendsLambertWithWhatTheMirrorSees) {
  const std::string job = lit_by(sun(0.6F), R"(, "environment": {"color": [0, 0, 2]},
      "materials": {"sign": {"type": "unlit", "color": [0, 1, 0]}},
      "objects": [{"shape": "box", "size": 0.1, "position": [0, 2, 0], "material": "sign"}])");
  const std::string road = R"({"type": "reflective", "color": [1, 0, 0], "reflectivity": 0.25)";
  EXPECT_TRUE(is_near(floor_color(road + "}", job), vec3(0.45F, 0.25F, 0), 1e-3F));
  EXPECT_TRUE(is_near(floor_color(road + R"(, "trace": false})", job), vec3(0.45F, 0, 0.5F), 1e-3F));
}

TEST_F(Materials, ABumpMapTiltsTheNormalByItsSlope) {
  // The height climbs 25 m over the middle half of the 100 m floor, towards +X.
  write_picture("ramp.ppm", 4, {0, 0, 0, 85, 85, 85, 170, 170, 170, 255, 255, 255});
  const vec3 normal = glm::normalize(vec3(-1.0F / 3, 1, 0));
  const std::string road = R"({"type": "reflective", "reflectivity": 0, "bump_height": 25,
                               "bump_map": {"type": "image", "file": "ramp.ppm", "wrap_u": "clamp"}})";
  EXPECT_TRUE(is_near(floor_color(road, lit_by(sun(0.8F))), vec3(glm::dot(normal, vec3(0.6F, 0.8F, 0)))));
}

TEST_F(Materials, PrefilteredMatchesAMattPbrUnderATurnedSkyWithASun) {
  const std::string job =
      R"({"environment": {"sky": {"elevation": 20}, "rotation": 70}, "samples": 256, "max_bounces": 0,
      "objects": [{"shape": "sphere", "material": "ball"}], "camera": {"position": [2, 1, 3], "look_at": [0, 0, 0], "fov": 5},
      "materials": {"ball": {"color": [0.9, 0.6, 0.3], )";
  EXPECT_TRUE(is_near(mean_color(render(job + R"("type": "prefiltered"}}})")),
                      mean_color(render(job + R"("type": "pbr", "specular": 0}}})"))));
}

TEST_F(Materials, PrefilteredIgnoresTheSceneUnlessOcclusionIsOn) {
  // A ball of radius 1 at a height of 2 hides a quarter of the cosine-weighted sky.
  const std::string job = R"({"environment": {"color": 2}, "objects": [{"shape": "sphere", "position": [0, 2, 0]}]})";
  EXPECT_TRUE(is_near(floor_color(R"({"type": "prefiltered", "color": 0.4})", job), vec3(0.8F), 1e-3F));
  EXPECT_TRUE(is_near(floor_color(R"({"type": "prefiltered", "color": 0.4, "occlusion": true})", job), vec3(0.6F)));
}

TEST_F(Materials, AnEnvironmentAloneLightsAndShapesEveryLitMaterial) {
  for (const char* type : {"phong", "gradient", "reflective"}) {
    const Image image =
        render(fmt::format(R"({{"environment": {{"color": 1}}, "materials": {{"ball": {{"type": "{}"}}}},
        "objects": [{{"shape": "sphere", "material": "ball"}}],
        "camera": {{"position": [0, 0, 5], "look_at": [0, 0, 0], "orthographic": true, "height": 1.4}}}})",
                           type));
    EXPECT_GT(mean_color(image).x, 0.4F) << type;
    EXPECT_GT(mean_color(image, {0, 0, 4, 4}).x, mean_color(image, {12, 12, 4, 4}).x + 0.2F) << type;
  }
}

TEST_F(Materials, EveryMaterialCastsAShadowAndShowsInAMirror) {
  for (const Declaration* type : material_family()) {
    if (type->name == "shadow_catcher") continue;
    const std::string ball = fmt::format(R"(, "materials": {{"ball": {{"type": "{}"}}}},
        "objects": [{{"shape": "sphere", "position": [0.3, 2, 0.4], "material": "ball"}}])",
                                         type->name);
    // Light fades exponentially in water, so a trace of it is always left.
    const float most = type->name == "water" ? 1e-12F : 0;
    EXPECT_LE(glm::length(floor_color(R"({"type": "phong"})", lit_by(sun(1), ball))), most) << type->name;

    // The mirror floor and a camera under the ball see the same spot on it.
    const std::string lit =
        lit_by(R"({"type": "point", "position": [1, 0.5, 0], "intensity": 3})", ball + R"(, "max_bounces": 1)");
    const std::string from_below =
        lit.substr(0, lit.size() - 1) + R"(, "camera": {"position": [0, 0.5, 0], "look_at": [0, 1, 0],
        "up": [0, 0, 1], "orthographic": true, "height": 0.001}})";
    const std::string mirror = R"({"type": "pbr", "metallic": 1, "roughness": 0})";
    // The camera's floor is black, or the ball would have a bounce left with which to find the light in the mirror.
    const vec3 seen = floor_color(R"({"type": "unlit", "color": 0})", from_below);
    EXPECT_TRUE(is_near(floor_color(mirror, lit), seen, 0.02F)) << type->name;
  }
}

TEST_F(Materials, AStylisedCeilingLightsAPbrFloor) {
  EXPECT_TRUE(
      is_near(floor_color(R"({"type": "pbr", "specular": 0, "color": 0.5})", R"({"materials": {"n": {"type": "normal"}},
      "objects": [{"shape": "plane", "size": 1000, "position": [0, 1, 0], "material": "n"}]})"),
              vec3(0, 0.5F, 0)));
}

TEST_F(Materials, TexelsAreDecodedBeforeTheyAreBlended) {
  write_picture("picture.ppm", 2, {0, 128, 255, 255, 128, 255});
  EXPECT_TRUE(is_near(texture_at("", 0.5F, 0.5F), vec3(0.5F, 0.21586F, 1), 1e-3F));
  EXPECT_TRUE(is_near(texture_at(R"(, "filter": "nearest")", 0.49F, 0.5F), vec3(0, 0.21586F, 1), 1e-3F));
}

TEST_F(Materials, TexturesWrapAsAsked) {
  write_picture("picture.ppm", 4, {255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255});
  EXPECT_TRUE(is_near(texture_at(R"(, "wrap_u": "repeat")", 1.375F, 0), vec3(0, 1, 0)));
  EXPECT_TRUE(is_near(texture_at(R"(, "wrap_u": "repeat")", -1, 0), vec3(1, 0.5F, 0.5F)));
  EXPECT_TRUE(is_near(texture_at(R"(, "wrap_u": "mirror")", 1.375F, 0), vec3(0, 0, 1)));
  EXPECT_TRUE(is_near(texture_at(R"(, "wrap_u": "mirror")", -0.375F, 0), vec3(0, 1, 0)));
  EXPECT_TRUE(is_near(texture_at(R"(, "wrap_u": "clamp")", 1.375F, 0), vec3(1)));
}

TEST_F(Materials, PatternsAverageToTheirMiddleAndVary) {
  for (const char* pattern : {R"("checker", "even": 0, "odd": 1)", R"("noise")"}) {
    const Image image = render(
        fmt::format(R"({{"size": [64, 64], "samples": 4, "objects": [{{"shape": "plane", "size": 2, "material": "p"}}],
        "materials": {{"p": {{"type": "unlit", "color": {{"type": {}, "scale": 16}}}}}},
        "camera": {{"position": [0, 1, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "fov": 90}}}})",
                    pattern));
    EXPECT_TRUE(is_near(mean_color(image), vec3(0.5F), 0.04F)) << pattern;
    const auto [low, high] = std::minmax_element(image.cell(0, 0, 30), image.cell(0, 64, 30));
    EXPECT_GT(*high - *low, 0.4F) << pattern;
  }
}

}  // namespace
}  // namespace kiln
