#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/exponential.hpp>
#include <numbers>

#include "core/error.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

constexpr double kPi = std::numbers::pi;
// It looks along -z through the origin, with rays that are all but one.
constexpr const char* kNarrowView =
    R"("camera": {"position": [0.01, 0.02, 5], "look_at": [0.01, 0.02, 0], "orthographic": true, "height": 0.001})";
// The same, from the origin.
constexpr const char* kViewFromInside =
    R"("camera": {"position": [0.01, 0.02, 0], "look_at": [0.01, 0.02, -1], "orthographic": true, "height": 0.001})";
constexpr const char* kWhiteSky = R"("environment": {"color": 1})";
constexpr const char* kCube = R"({"shape": "box", "size": 2, "material": "m"})";
constexpr const char* kBall = R"({"shape": "sphere", "material": "m"})";
constexpr const char* kUnlit = R"({"type": "unlit", "color": 1})";
constexpr const char* kWhite = R"({"type": "graph", "surface": {"type": "diffuse", "color": 1}})";

// A number that is the same everywhere, but that has to be tracked.
std::string tracked(double value) {
  return fmt::format(R"({{"type": "math", "operation": "maximum", "value": {}, "value_2": {{"type": "math",
      "operation": "minimum", "value": {{"type": "geometry", "output": "position"}}, "value_2": 0}}}})",
                     value);
}

std::string thrice_squared(const std::string& number) {
  return fmt::format(R"({{"type": "math", "operation": "multiply", "value": {0}, "value_2":
      {{"type": "math", "operation": "multiply", "value": {0}, "value_2": 3}}}})",
                     number);
}

std::string volume(const std::string& shader) { return fmt::format(R"({{"type": "graph", "volume": {}}})", shader); }

std::string ink(const std::string& density, const char* color = "0") {
  return fmt::format(R"({{"type": "volume_absorption", "color": {}, "density": {}}})", color, density);
}

std::string mist(const std::string& density, const char* more = R"("color": 1)") {
  return fmt::format(R"({{"type": "volume_scatter", "density": {}, {}}})", density, more);
}

glm::vec3 grey(double value) { return glm::vec3(static_cast<float>(value)); }

class VolumeScenes : public RenderJob {
 protected:
  // `more` continues the job.
  Image picture(const std::string& objects, const std::string& material, const std::string& more, int tile = 0) {
    return render(fmt::format(R"({{"objects": [{}], "materials": {{"m": {}}}, {}}})", objects, material, more), tile);
  }
  glm::vec3 against_white(const std::string& objects, const std::string& material, const char* view = kNarrowView,
                          int samples = 256) {
    return mean_color(picture(objects, material,
                              fmt::format(R"("samples": {}, "max_bounces": 200, {}, {})", samples, view, kWhiteSky)));
  }
};

RC_GTEST_FIXTURE_PROP(VolumeScenes, AnEvenVolumeFollowsBeersLawAtAnyDensityAndScale, ()) {
  const double depth = *rc::gen::inRange(0, 500) / 100.0;
  const double size = std::pow(10.0, *rc::gen::inRange(-2, 4));
  const Image image = picture(
      fmt::format(R"({{"shape": "box", "size": {}, "material": "m"}})", size),
      volume(ink(fmt::format("{}", depth / size))),
      fmt::format(
          R"("size": 1, "samples": 1, {}, "camera": {{"position": [0, 0, {}], "look_at": [0, 0, 0], "fov": 0.1}})",
          kWhiteSky, 3 * size));
  RC_ASSERT(std::abs(mean_color(image).y / std::exp(-depth) - 1) < 1e-3);
}

TEST_F(VolumeScenes, BeersLawHoldsInBoxesAndMeshesFromOutsideAndWithin) {
  const glm::vec3 one_metre = glm::exp(-glm::vec3(0.8F, 0.5F, 0));
  for (const std::string& density : {std::string("1"), tracked(1)}) {
    const std::string tea = volume(ink(density, "[0.2, 0.5, 1]"));
    for (const char* shape : {kCube, kBall, R"({"shape": "sphere", "scale": [-3, 2, 1], "material": "m"})"}) {
      EXPECT_TRUE(is_near(against_white(shape, tea), one_metre * one_metre, 0.02F)) << shape << density;
      EXPECT_TRUE(is_near(against_white(shape, tea, kViewFromInside), one_metre, 0.02F)) << shape << density;
    }
  }
}

TEST_F(VolumeScenes, VolumesThatOverlapAddUpHoweverManyThereAre) {
  std::string boxes = kBall;
  for (int i = 0; i < 11; ++i)
    boxes += fmt::format(R"(, {{"shape": "box", "position": [0, 0, {}], "material": "m"}})", i * 0.2);
  EXPECT_TRUE(is_near(against_white(boxes, volume(ink("0.1"))), grey(std::exp(-1.3))));
  EXPECT_TRUE(is_near(against_white(boxes, volume(ink(tracked(0.1)))), grey(std::exp(-1.3)), 0.02F));
}

TEST_F(VolumeScenes, ADensityThatVariesIsIntegratedAlongTheRay) {
  // Graphs have z up, so their y runs along the ray. The integral of 3 y^2 from -1 to 1 is 2.
  const std::string y =
      R"({"type": "separate_xyz", "output": "y", "vector": {"type": "geometry", "output": "position"}})";
  EXPECT_TRUE(is_near(against_white(kCube, volume(ink(thrice_squared(y)))), grey(std::exp(-2)), 0.02F));
}

TEST_F(VolumeScenes, ASheetTooThinForTheBoundsToFindStillDimsByTheRightAmount) {
  // It is 4 mm thick, on the wall between two cells.
  const std::string sheet = R"({"type": "math", "operation": "multiply", "value_2": 50, "value": {"type": "math",
      "operation": "compare", "value_2": 0, "value_3": 0.002, "value": {"type": "separate_xyz", "output": "y",
      "vector": {"type": "geometry", "output": "position"}}}})";
  const Image image = render(fmt::format(R"({{"samples": 4096, "objects": [{}], "materials": {{"m": {}}}, {}, {},
      "transparent": true}})",
                                         kCube, volume(ink(sheet)), kNarrowView, kWhiteSky));
  double alpha = 0;
  for (int i = 0; i < 256; ++i) alpha += image.at(3, i % 16, i / 16) / 256;
  EXPECT_NEAR(alpha, 1 - std::exp(-0.2), 0.05);
}

TEST_F(VolumeScenes, WhatOnlyScattersIsInvisibleInAFurnace) {
  for (const std::string& density : {std::string("2"), tracked(2)}) {
    for (const char* keys : {R"("color": [1, 0.5, 0.1], "anisotropy": 0.6)", R"("color": 1, "phase": "mie")",
                             R"("color": 1, "phase": "fournier_forand")"}) {
      const std::string shapes =
          fmt::format(R"({}, {{"shape": "box", "position": [0, 0.2, 0.8], "material": "m"}})", kBall);
      EXPECT_TRUE(is_near(against_white(shapes, volume(mist(density, keys)), kNarrowView, 96), grey(1), 0.02F))
          << density << keys;
    }
  }
}

TEST_F(VolumeScenes, EmissionIsDimmedByWhatLiesInFrontOfIt) {
  for (const std::string& strength : {std::string("3"), tracked(3)}) {
    const std::string glow = fmt::format(R"({{"type": "emission", "color": [1, 0.5, 0], "strength": {}}})", strength);
    const std::string view = fmt::format(R"("samples": 128, {})", kNarrowView);
    EXPECT_TRUE(is_near(mean_color(picture(kCube, volume(glow), view)), {6, 3, 0}, 0.02F));
    const std::string both = fmt::format(R"({{"type": "add_shader", "shader": {}, "shader_2": {}}})", glow, ink("0.5"));
    const glm::vec3 seen = glm::vec3(6, 3, 0) * (1 - std::exp(-1.0F));
    EXPECT_TRUE(is_near(mean_color(picture(kCube, volume(both), view)), seen, 0.02F));
    // Two at once glow twice as much, and absorb twice as much.
    const glm::vec3 twice = glm::vec3(6, 3, 0) * (1 - std::exp(-2.0F));
    EXPECT_TRUE(is_near(mean_color(picture(fmt::format("{}, {}", kCube, kBall), volume(both), view)), twice, 0.02F));
  }
}

// Single scattering along the narrow view, from a lamp half a metre above the middle of the cube.
double beam_of_lamp(double density, double least_cosine) {
  constexpr int kSteps = 20'000;
  double sum = 0;
  for (int i = 0; i < kSteps; ++i) {
    const double z = 1 - (i + 0.5) * 2 / kSteps;
    const double distance = std::hypot(z, 0.5);
    if (0.5 / distance < least_cosine) continue;
    sum += density / (4 * kPi) * std::exp(-density * (1 - z + distance)) / (distance * distance) * 2 / kSteps;
  }
  return sum;
}

TEST_F(VolumeScenes, ALampInFogGivesTheIntegralOfItsBeamAndDoesSoSmoothly) {
  const auto lit = [&](const std::string& density, const char* lamp) {
    return picture(kCube, volume(mist(density)),
                   fmt::format(R"("samples": 64, "limits": {{"volume_bounces": 0}}, {},
        "lights": [{{"position": [0.01, 0.52, 0], "intensity": 1, {}}}])",
                               kNarrowView, lamp));
  };
  constexpr const char* kSpot = R"("type": "spot", "direction": [0, -1, 0], "angle": 20, "blend": 0)";
  const glm::vec3 shaft = grey(beam_of_lamp(0.4, std::cos(kPi / 18)));
  for (const std::string& density : {std::string("0.4"), tracked(0.4)}) {
    EXPECT_TRUE(is_near(mean_color(lit(density, R"("type": "point")")), grey(beam_of_lamp(0.4, -1)), 0.02F));
    EXPECT_TRUE(
        is_near(mean_color(lit(density, R"("type": "point", "radius": 0.02)")), grey(beam_of_lamp(0.4, -1)), 0.02F));
    EXPECT_TRUE(is_near(mean_color(lit(density, kSpot)), shaft, 0.02F));
  }
  const Image even = lit("0.4", kSpot);
  for (int i = 0; i < 256; ++i) EXPECT_NEAR(even.at(1, i % 16, i / 16), shaft.y, 0.03 * shaft.y);
  EXPECT_EQ(mean_color(lit("0.4", R"("type": "point", "visible_to_volume": false)")), grey(0));
}

TEST_F(VolumeScenes, AVolumeDimsEveryKindOfLightOnEveryKindOfFloorAndThroughGlass) {
  const auto floor_under = [&](const char* floor, const char* light, const std::string& density, const char* glass) {
    return floor_color(floor, fmt::format(R"({{"samples": 128, "max_bounces": 0, "lights": [{}], "materials": {{"m": {},
        "glass": {{"type": "pbr", "transmission": 1, "roughness": 0}}}}, "objects": [{{{}, "material": "glass"}},
        {{"shape": "box", "size": [50, 1, 50], "position": [0, 2, 0], "material": "m"}}]}})",
                                          light, volume(ink(density)), glass));
  };
  constexpr std::array kLights{
      R"({"type": "sun", "direction": [0, -1, 0], "intensity": 2})",
      R"({"type": "disc", "position": [0, 9, 0], "direction": [0, -1, 0], "radius": 1, "intensity": 200})"};
  // None in the way, a pane, and the surface of a pool.
  constexpr std::array kGlass{R"("shape": "box", "position": [99, 1, 0])",
                              R"("shape": "box", "size": [9, 0.01, 9], "position": [0, 1, 0])",
                              R"("shape": "plane", "size": 9, "position": [0, 1, 0])"};
  for (const char* floor : {kWhite, R"({"type": "phong", "color": 1, "specular": 0})"}) {
    for (const char* light : kLights) {
      for (const char* glass : kGlass) {
        const glm::vec3 dimmed = floor_under(floor, light, "0", glass) * std::exp(-1.0F);
        EXPECT_GT(dimmed.y, 0.05) << floor << light << glass;
        EXPECT_TRUE(is_near(floor_under(floor, light, "1", glass), dimmed)) << floor << light << glass;
        EXPECT_TRUE(is_near(floor_under(floor, light, tracked(1), glass), dimmed, 0.02F)) << floor << light << glass;
      }
    }
  }
}

TEST_F(VolumeScenes, MistInAFurnaceStaysInvisibleInAndBesideClearAndFrostedGlass) {
  for (const char* glass : {R"("roughness": 0)", R"("roughness": 0.15)"}) {
    const glm::vec3 seen =
        mean_color(render(fmt::format(R"({{"samples": 256, "max_bounces": 200, {}, {}, "objects": [{}, {{"shape": "box",
          "size": [9, 0.1, 9], "position": [0, 0.5, 0], "material": "glass"}}], "materials": {{"m": {},
          "glass": {{"type": "pbr", "transmission": 1, {}}}}}}})",
                                      kNarrowView, kWhiteSky, kCube, volume(mist("1")), glass)));
    EXPECT_TRUE(is_near(seen, grey(1), 0.02F)) << glass;
  }
}

TEST_F(VolumeScenes, ALampThatTheCameraSeesIsDimmedOnlyByWhatIsInFrontOfIt) {
  const Image image = picture(kCube, volume(ink("1")),
                              fmt::format(R"({}, "lights": [{{"type": "disc", "radius": 0.5,
      "position": [0, 0, 0.5], "direction": [0, 0, 1], "intensity": 1, "visible_to_camera": true}}])",
                                          kNarrowView));
  EXPECT_TRUE(is_near(mean_color(image), grey(std::exp(-0.5))));
}

TEST_F(VolumeScenes, ATintedSurfaceTintsOnlyTheVolumeBehindIt) {
  const Image image = render(fmt::format(R"({{"samples": 256, {}, "objects": [{}, {{"shape": "plane", "size": 9,
      "rotation": [90, 0, 0], "material": "gel"}}], "materials": {{"m": {}, "gel": {{"type": "graph", "surface":
      {{"type": "mix_shader", "shader": {{"type": "transparent", "color": [1, 0.5, 0]}}}}}}}}}})",
                                         kNarrowView, kCube, volume(R"({"type": "emission"})")));
  EXPECT_TRUE(is_near(mean_color(image), {1.5F, 1.25F, 1}));
}

TEST_F(VolumeScenes, AVolumeFillsGlassAndLiesUnderASheet) {
  const std::string drink =
      fmt::format(R"({{"type": "graph", "surface": {{"type": "glass", "ior": 1.0001, "roughness": 0}}, "volume": {}}})",
                  ink("0.5"));
  EXPECT_TRUE(is_near(against_white(kCube, drink), grey(std::exp(-1))));
  EXPECT_TRUE(is_near(against_white(kBall, drink), grey(std::exp(-1))));
  const glm::vec3 bed = floor_color(kUnlit, fmt::format(R"({{"materials": {{"m": {}}},
      "objects": [{{"shape": "plane", "size": 9, "position": [0.3, 0.4, 0], "material": "m"}}]}})",
                                                        drink));
  EXPECT_TRUE(is_near(bed, grey(std::exp(-0.2))));
}

TEST_F(VolumeScenes, APaneWithAVolumeDoesNotFillTheRoomBehindIt) {
  constexpr const char* kSkylight = R"({"shape": "plane", "size": 30, "position": [0.3, 1, 0], "material": "m"},
      {"shape": "box", "material": "lamp"})";
  constexpr const char* kWindow = R"({"shape": "plane", "size": 9, "rotation": [-90, 0, 0], "material": "m"})";
  EXPECT_TRUE(is_near(against_white(kSkylight, volume(ink("1")) + R"(, "lamp": {"type": "unlit"})"), grey(1)));
  EXPECT_TRUE(is_near(against_white(kWindow, volume(ink("1"))), grey(1)));
}

TEST_F(VolumeScenes, ALevelRayUnderASheetWhoseBoundsHoldTheCameraIsInItsVolume) {
  // There is a wall ahead, and a lamp behind the camera.
  const auto seen_on = [&](const char* wall, const std::string& sheet) {
    return mean_color(render(fmt::format(R"({{{}, "max_bounces": 1, "objects": [{{"shape": "plane", "size": 30,
        "position": [0.3, 1, 0], "rotation": [0, 0, 10], "material": "m"}},
        {{"shape": "box", "size": [1, 1, 0.02], "material": "wall"}},
        {{"shape": "box", "size": [1, 1, 0.02], "position": [0, 0, 6], "material": "lamp"}}],
        "materials": {{"m": {}, "wall": {}, "lamp": {}}}}})",
                                         kNarrowView, sheet, wall, kUnlit)));
  };
  EXPECT_TRUE(is_near(seen_on(kUnlit, volume(ink("0.2"))), grey(std::exp(-0.2 * 4.99))));
  const std::string lake =
      fmt::format(R"({{"type": "graph", "surface": {{"type": "glass", "roughness": 0}}, "volume": {}}})", ink("0.2"));
  constexpr const char* kMirror = R"({"type": "pbr", "color": 1, "metallic": 1, "roughness": 0})";
  EXPECT_TRUE(is_near(seen_on(kMirror, lake), grey(std::exp(-0.2 * (4.99 + 5.98))), 0.02F));
}

TEST_F(VolumeScenes, AVolumeAndItsPatternTurnWithTheirObjectWhileTheShutterIsOpen) {
  const auto during_half_a_turn = [&](const char* shape, const std::string& density) {
    return mean_color(picture(
        shape, volume(ink(density)),
        fmt::format(R"("samples": 256, "turntable": 2, "frames": "1", "shutter": 1, {}, {})", kNarrowView, kWhiteSky)));
  };
  // At an angle a, the integral of 3 x^2 through the ball is 2 sin^2 a.
  const std::string x =
      R"({"type": "separate_xyz", "output": "x", "vector": {"type": "texture_coordinate", "output": "object"}})";
  EXPECT_TRUE(
      is_near(during_half_a_turn(kBall, thrice_squared(x)), grey(std::cyl_bessel_i(0, 1) / std::numbers::e), 0.02F));

  constexpr int kSteps = 1000;
  double mean = 0;
  for (int i = 0; i < kSteps; ++i) {
    const double angle = (i + 0.5) * kPi / 2 / kSteps;
    mean += std::exp(-std::min(0.5 / std::cos(angle), 4 / std::sin(angle))) / kSteps;
  }
  constexpr const char* kPlank = R"({"shape": "box", "size": [4, 1, 0.5], "material": "m"})";
  for (const std::string& density : {std::string("1"), tracked(1)}) {
    EXPECT_TRUE(is_near(during_half_a_turn(kPlank, density), grey(mean), 0.02F)) << density;
  }
}

TEST_F(VolumeScenes, WaxAndStrandsThatCrossTheEdgeOfMistStayInvisibleInAFurnace) {
  const auto in_mist = [&](const char* thing, const char* material) {
    return mean_color(render(fmt::format(R"({{"samples": 64, "max_bounces": 200, {}, {},
        "objects": [{}, {{{}, "material": "own"}}], "materials": {{"m": {}, "own": {}}}}})",
                                         kNarrowView, kWhiteSky, kCube, thing, volume(mist(tracked(1))), material)));
  };
  constexpr const char* kTile = R"("shape": "box", "size": [1, 1, 0.2], "position": [0, 0, 1])";
  constexpr const char* kWax =
      R"({"type": "graph", "surface": {"type": "subsurface_scattering", "color": 1, "radius": 1, "scale": 0.3}})";
  EXPECT_TRUE(is_near(in_mist(kTile, kWax), grey(1), 0.02F));
  constexpr const char* kRod = R"("shape": "strands", "strand_shape": "thick", "radius": 0.3,
      "strands": [{"points": [[-3, 0, 0], [-1, 0, 0], [1, 0, 0], [3, 0, 0]]}])";
  EXPECT_TRUE(is_near(in_mist(kRod, kWhite), grey(1), 0.02F));
}

TEST_F(VolumeScenes, LightThatCrossesWaxIsDimmedByTheVolumeWhereItEnters) {
  // The camera sees the near face, and only the far one is in the ink and the sun.
  const auto through = [&](const char* density) {
    return mean_color(render(fmt::format(R"({{"samples": 64, "max_bounces": 0, {}, "objects": [{}, {{"shape": "box",
        "size": [9, 9, 0.2], "position": [0, 0, 1], "material": "wax"}}], "materials": {{"m": {}, "wax": {{"type": "graph",
        "surface": {{"type": "subsurface_scattering", "color": 0.9, "radius": 1, "scale": 0.05}}}}}},
        "lights": [{{"type": "sun", "direction": [0, 0, 1], "intensity": 9}}]}})",
                                         kNarrowView, kCube, volume(ink(density)))));
  };
  const glm::vec3 clear = through("0");
  EXPECT_GT(clear.y, 0.1);
  EXPECT_TRUE(is_near(through("0.5"), clear * std::exp(-0.5F * 1.9F)));
}

TEST_F(VolumeScenes, FogThinsWithHeightAndTheWorldsOwnVolumeDoesNot) {
  EXPECT_TRUE(is_near(floor_color(kUnlit, R"({"fog": {"density": 2, "color": 0, "height": 0.25, "level": 0.1}})"),
                      grey(std::exp(-0.5 * std::exp(0.4) * (1 - std::exp(-2))))));
  EXPECT_TRUE(is_near(floor_color(kUnlit, R"({"fog": {"density": 2, "color": 0, "height": 0}})"), grey(std::exp(-1))));
  for (const std::string& density : {std::string("2"), tracked(2)}) {
    const std::string job = fmt::format(R"({{"samples": 256, "environment": {{"shader": {}}}}})", volume(ink(density)));
    EXPECT_TRUE(is_near(floor_color(kUnlit, job), grey(std::exp(-1)), 0.02F));
  }
  EXPECT_TRUE(is_near(floor_color(kWhite, R"({"samples": 256, "max_bounces": 200, "environment": {"color": 1},
                                              "fog": {"density": 1, "color": 1, "height": 0.5}})"),
                      grey(1), 0.02F));
}

TEST_F(VolumeScenes, AVolumeCoversATransparentPictureByWhatItStops) {
  const Image image = picture(kCube, volume(mist("0.5")), fmt::format(R"("transparent": true, {})", kNarrowView));
  EXPECT_NEAR(image.at(3, 8, 8), 1 - std::exp(-1), 1e-3);
}

TEST_F(VolumeScenes, AGraphCanTellWhichRayIsCrossingIt) {
  EXPECT_TRUE(is_near(against_white(kCube, volume(ink(R"({"type": "light_path", "output": "is_camera_ray"})"))),
                      grey(std::exp(-2))));
  EXPECT_TRUE(
      is_near(against_white(kCube, volume(ink(R"({"type": "light_path", "output": "is_shadow_ray"})"))), grey(1)));
}

TEST_F(VolumeScenes, AnyTileSizeGivesTheSameBits) {
  const std::string smoke = volume(mist(R"({"type": "noise_texture"})"));
  const std::string more = R"("size": 48, "samples": 8, "fog": {"density": 0.1}, "camera": {"position": [0, 1, 4]},
                              "lights": [{"type": "point", "position": [1, 2, 0], "intensity": 9}])";
  const Image whole = picture(kBall, smoke, more, 64);
  const Image tiled = picture(kBall, smoke, more, 16);
  ASSERT_GT(mean_color(whole).y, 0.01);
  for (int i = 0; i < 48 * 48; ++i) ASSERT_EQ(whole.at(1, i % 48, i / 48), tiled.at(1, i % 48, i / 48));
}

TEST_F(VolumeScenes, AbsurdDensitiesGiveAFinitePictureAndBadFogIsRefused) {
  for (const std::string& density : {std::string("1e30"), tracked(1e30)}) {
    const Image image = picture(kCube, volume(ink(density)), fmt::format("{}, {}", kNarrowView, kWhiteSky));
    EXPECT_LT(mean_color(image).y, 0.01);
  }
  EXPECT_TRUE(is_near(against_white(kCube, volume(mist("-5"))), grey(1)));
  EXPECT_THROW(floor_color(kWhite, R"({"fog": {"density": -1}})"), InputError);
  EXPECT_THROW(floor_color(kWhite, R"({"fog": {"height": 3}})"), InputError);
}

}  // namespace
}  // namespace kiln
