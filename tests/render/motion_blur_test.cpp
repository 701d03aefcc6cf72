#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <glm/ext/matrix_transform.hpp>
#include <numbers>

#include "core/error.h"
#include "scene/motion.h"
#include "scene/scene_blob.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr int kSide = 32;

// A rectangle in the plane z = 0, which one channel animates. Its keys are evenly spaced from frame 1 to frame 3.
struct Card {
  enum Rig : uint8_t { kRigid, kSkinned, kMorphed };

  glm::vec2 low{-9}, high{0, 9};
  Rig rig = kRigid;
  std::string path = "translation";
  std::vector<float> keys{-1, 0, 0, 1, 0, 0};
  std::string interpolation = "LINEAR";
  float depth = 0;  // if not zero, it is a box behind that plane
  bool has_tangents = false;
};

// About an axis, from -angle to angle.
std::vector<float> turning(const glm::vec3& axis, double angle) {
  std::vector<float> keys;
  for (int key = -8; key <= 8; ++key) {
    const glm::vec3 part = axis * static_cast<float>(std::sin(angle * key / 16));
    keys.insert(keys.end(), {part.x, part.y, part.z, static_cast<float>(std::cos(angle * key / 16))});
  }
  return keys;
}

// The middle of a column of the default view, which is 2 across.
double x_of(int column) { return (column + 0.5) * 2 / kSide - 1; }

class MotionBlur : public RenderJob {
 protected:
  void write(const Card& card) {
    std::vector<float> numbers;
    std::vector<std::string> accessors;
    const auto add = [&](const std::vector<float>& values, size_t width, std::string_view type, int component = 5126) {
      accessors.push_back(
          fmt::format(R"({{"bufferView": 0, "byteOffset": {}, "componentType": {}, "count": {}, "type": "{}"}})",
                      4 * numbers.size(), component, values.size() / width, type));
      numbers.insert(numbers.end(), values.begin(), values.end());
    };
    std::vector<int> corners{0, 1, 3, 0, 3, 2, 4, 7, 5, 4, 6, 7, 0, 4, 5, 0, 5, 1,
                             2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3};
    if (card.depth == 0) corners.resize(6);
    const auto for_corners = [&](const auto& values_at) {
      std::vector<float> values;
      for (const int corner : corners) std::ranges::copy(values_at(corner), std::back_inserter(values));
      return values;
    };
    add(for_corners([&](int i) {
          return std::array{(i % 2 == 0 ? card.low : card.high).x, (i % 4 < 2 ? card.low : card.high).y,
                            i < 4 ? 0 : -card.depth};
        }),
        3, "VEC3");
    add(for_corners([](int) { return std::array{0.0F, 0.0F, 1.0F}; }), 3, "VEC3");
    add(for_corners([](int) { return std::array{1.0F, 0.0F, 0.0F}; }), 3, "VEC3");
    add(std::vector<float>(corners.size()), 1, "VEC4", 5121);
    add(for_corners([](int) { return std::array{1.0F, 0.0F, 0.0F, 0.0F}; }), 4, "VEC4");
    const size_t width =
        std::map<std::string, size_t>{{"weights", 1}, {"rotation", 4}, {"translation", 3}, {"scale", 3}}.at(card.path);
    std::vector<float> times(card.keys.size() / width);
    for (size_t i = 0; i < times.size(); ++i) times[i] = static_cast<float>(2 * time_of_step(i, times.size()));
    add(times, 1, "SCALAR");
    add(card.keys, width, width == 1 ? "SCALAR" : fmt::format("VEC{}", width));
    add(for_corners([](int) { return std::array{1.0F, 0.0F, 0.0F, 1.0F}; }), 4, "VEC4");
    folder_.write("card.bin", std::string(reinterpret_cast<const char*>(numbers.data()), 4 * numbers.size()));
    const bool skinned = card.rig == Card::kSkinned;
    folder_.write("card.gltf",
                  fmt::format(R"({{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0, 1]}}],
        "buffers": [{{"uri": "card.bin", "byteLength": {0}}}], "bufferViews": [{{"buffer": 0, "byteLength": {0}}}],
        "accessors": [{1}], "skins": [{{"joints": [1]}}], "nodes": [{{"mesh": 0 {2}}}, {{}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0, "NORMAL": 1 {3} {8}}} {4}}}]}}],
        "animations": [{{"samplers": [{{"input": 5, "output": 6, "interpolation": "{5}"}}],
                        "channels": [{{"sampler": 0, "target": {{"node": {6}, "path": "{7}"}}}}]}}]}})",
                              4 * numbers.size(), fmt::join(accessors, ","), skinned ? R"(, "skin": 0)" : "",
                              skinned ? R"(, "JOINTS_0": 3, "WEIGHTS_0": 4)" : "",
                              card.rig == Card::kMorphed ? R"(, "targets": [{"POSITION": 2}])" : "", card.interpolation,
                              skinned ? 1 : 0, card.path, card.has_tangents ? R"(, "TANGENT": 7)" : ""));
  }

  // By default, frame 2 of a glowing card, exposed for a whole frame.
  std::map<std::string, Image> frames(const std::string& changes, int tile = 0) {
    Value job = Value::parse(R"({"size": 32, "samples": 256, "fps": 1, "frames": "2", "shutter": 1,
        "objects": [{"model": "card.gltf", "material": "card"}],
        "materials": {"card": {"type": "graph", "surface": {"type": "emission"}}},
        "camera": {"position": [0, 0, 5], "look_at": [0, 0, 0], "orthographic": true, "height": 2}})");
    const Value given = Value::parse("{" + changes + "}");
    for (const auto& [key, value] : given.entries()) job = job.with(key, value);
    return render_outputs(job, tile);
  }
  Image exposed(const std::string& changes = "", int tile = 0) { return frames(changes, tile).at("2"); }

  static void expect_columns(const Image& image, const std::function<double(double x)>& expected,
                             double within = 0.01) {
    for (int column = 0; column < kSide; ++column)
      EXPECT_NEAR(mean_color(image, {column, 0, 1, kSide}).r, expected(x_of(column)), within) << "column " << column;
  }

  // The edge goes from -0.5 to 0.5.
  static double ramp(double x) { return std::clamp(0.5 - x, 0.0, 1.0); }

  static constexpr std::string_view kMatt = R"({"type": "graph", "surface": {"type": "diffuse", "color": 1}})";
};

TEST_F(MotionBlur, AMovingEdgeLeavesARampWhetherItIsRigidSkinnedOrMorphed) {
  for (const Card& card :
       {Card{}, Card{.rig = Card::kSkinned}, Card{.rig = Card::kMorphed, .path = "weights", .keys = {-1, 1}}}) {
    SCOPED_TRACE(static_cast<int>(card.rig));
    write(card);
    expect_columns(exposed(), ramp);
  }
}

// Red is 2 more than x, and green is how much of the time a pixel is covered.
TEST_F(MotionBlur, FurAndPointsAreShadedWhereTheyAreAtEachTime) {
  const char* materials = R"("materials": {"clear": {"type": "graph", "surface": {"type": "transparent"}},
      "place": {"type": "graph", "surface": {"type": "emission", "color": {"type": "vector_math",
          "operation": "multiply_add", "vector": {"type": "geometry", "output": "position"},
          "vector_2": [1, 0, 0], "vector_3": [2, 1, 0]}}}})";
  const auto furry = [](const char* shape) {
    return fmt::format(R"({{"model": "card.gltf", "material": "clear", "fur": {{"count": 2, "length": 0.5,
        "radius": 0.1, "comb": [0, 9, 0], "strand_shape": "{}", "material": "place"}}}})",
                       shape);
  };
  const std::string points = R"({"shape": "points", "file": "card.gltf", "radius": 0.2, "material": "place"},
      {"shape": "box", "material": "clear"})";
  for (const std::string& object : {points, furry("ribbons"), furry("thick"), furry("linear")}) {
    std::optional<Image> rigid;
    for (Card card :
         {Card{}, Card{.rig = Card::kSkinned}, Card{.rig = Card::kMorphed, .path = "weights", .keys = {-1, 1}}}) {
      SCOPED_TRACE(fmt::format("{} {}", object, static_cast<int>(card.rig)));
      card.low = -(card.high = {0.1, 0.3});
      write(card);
      const Image image = exposed(fmt::format(R"("samples": 64, "objects": [{}], {})", object, materials));
      if (!rigid) rigid = image;
      for (int column = 10; column < 22; ++column) {
        const glm::vec3 color = mean_color(image, {column, 0, 1, kSide});
        EXPECT_NEAR(color.r / color.g - 2, x_of(column), 0.015);
        EXPECT_NEAR(color.g, mean_color(*rigid, {column, 0, 1, kSide}).g, 0.002);
      }
    }
  }
}

TEST_F(MotionBlur, ItIsOffByDefaultAndAJumpIsNotBlurred) {
  const auto edge = [](double x) { return x < 0 ? 1 : 0; };
  write({});
  expect_columns(
      render_outputs(Value::parse(R"({"size": 32, "fps": 1, "frames": "2", "objects": [{"model": "card.gltf"}],
      "materials": {"*": {"type": "graph", "surface": {"type": "emission"}}},
      "camera": {"position": [0, 0, 5], "look_at": [0, 0, 0], "orthographic": true, "height": 2}})"))
          .at("2"),
      edge);
  write({.keys = {-1, 0, 0, 0, 0, 0, 1, 0, 0}, .interpolation = "STEP"});
  expect_columns(exposed(), edge);
}

TEST_F(MotionBlur, TheShuttersPositionAndCurveShapeTheStreak) {
  write({});
  expect_columns(exposed(R"("motion_blur": {"position": "start"})"), [](double x) { return ramp(x - 0.5); });
  expect_columns(exposed(R"("motion_blur": {"position": "end"})"), [](double x) { return ramp(x + 0.5); });
  expect_columns(exposed(R"("motion_blur": {"curve": [0, 1]})"), [](double x) { return 1 - std::pow(1 - ramp(x), 2); });
}

TEST_F(MotionBlur, ARollingShutterSlantsAnEdge) {
  write({});
  const Image image = exposed(R"("motion_blur": {"row_exposure": 0})");
  for (int row = 0; row < kSide; ++row) {
    const double edge = (row + 0.5) / kSide - 0.5;
    EXPECT_NEAR(mean_color(image, {0, row, kSide, 1}).r, (edge + 1) / 2, 0.002) << "row " << row;
  }
}

TEST_F(MotionBlur, APropellerSweepsAnArc) {
  constexpr double kSweep = 1.5 * kPi;
  constexpr float kHalfWidth = 0.1F;
  for (const Card::Rig rig : {Card::kRigid, Card::kSkinned}) {
    write({{0, -kHalfWidth}, {0.9, kHalfWidth}, rig, "rotation", turning({0, 0, 1}, kSweep)});
    const Image image = exposed(R"("samples": 1024)");
    for (int pixel = 0; pixel < kSide * kSide; ++pixel) {
      const glm::dvec2 place(x_of(pixel % kSide), -x_of(pixel / kSide));
      const double radius = glm::length(place);
      const double beyond = std::abs(std::atan2(place.y, place.x)) - kSweep / 2;
      const float seen = image.at(0, pixel % kSide, pixel / kSide);
      if (radius > 0.96 || (radius > 0.4 && beyond > 0.4)) {
        EXPECT_EQ(seen, 0) << pixel;
      } else if (radius > 0.4 && radius < 0.85 && beyond < -0.4) {
        EXPECT_NEAR(seen, 2 * std::asin(kHalfWidth / radius) / kSweep, 0.012) << pixel;
      }
    }
  }
}

TEST_F(MotionBlur, WhatGrowsFromNothingIsBlurred) {
  write(
      {.low = {-0.5, -99}, .high = {0.5, 99}, .path = "scale", .keys = {0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 2, 2}});
  expect_columns(exposed(), [](double x) { return 1 - std::abs(x); });
}

TEST_F(MotionBlur, ACameraThatMovesOrZoomsBlursAStillEdge) {
  write({.keys = {0, 0, 0, 0, 0, 0}});
  expect_columns(exposed(R"("camera": {"orthographic": true, "height": 2, "interpolation": "linear", "keyframes": [
      {"frame": 1, "position": [1, 0, 5], "look_at": [1, 0, 0]}, {"frame": 3, "position": [-1, 0, 5], "look_at": [-1, 0, 0]}]})"),
                 ramp);
  // The edge is at 0.75 / h in a picture whose half height h goes from 1 to 2.
  write({.keys = {0.75, 0, 0, 0.75, 0, 0}});
  expect_columns(
      exposed(R"("camera": {"position": [0, 0, 1], "look_at": [0, 0, 0], "fov": 90, "motion": [{}, {"zoom": 0.5}]})"),
      [](double x) { return x < 0 ? 1 : std::clamp(0.75 / x - 1, 0.0, 1.0); });
}

TEST_F(MotionBlur, ATurntableNarrowsACardAsItTurns) {
  write({.low = {-1, -9}, .high = {1, 9}, .keys = {0, 0, 0, 0, 0, 0}});
  // It turns from -90 to 90 degrees, and covers x while the cosine is greater.
  const Image image = frames(R"("turntable": 2, "frames": "1")").at("1");
  expect_columns(image, [](double x) { return 2 * std::acos(std::abs(x)) / kPi; }, 0.015);
}

TEST_F(MotionBlur, ATurntableRoundsASquareTerrain) {
  folder_.write("land.json", R"({"kind": "terrain", "size": 9, "extent": 1.4, "height": "flat",
                                 "nodes": {"flat": {"type": "subtract", "a": 1, "b": 1}}})");
  const Image image =
      frames(R"("turntable": 4, "frames": "1", "objects": [{"terrain": "land.json", "material": "card"}],
      "camera": {"position": [0, 5, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "orthographic": true, "height": 2})")
          .at("1");
  // In a quarter turn, a pixel sees the share of its circle that lies within the square.
  for (int pixel = 0; pixel < kSide * kSide; ++pixel) {
    const double radius = std::hypot(x_of(pixel % kSide), x_of(pixel / kSide));
    if (std::abs(radius - 0.7) < 0.06) continue;
    const double share = std::max(1 - 4 / kPi * std::acos(std::min(0.7 / radius, 1.0)), 0.0);
    EXPECT_NEAR(image.at(0, pixel % kSide, pixel / kSide), share, 0.06) << pixel;
  }
}

TEST_F(MotionBlur, AStillIsBlurredAsItsFirstFrameIs) {
  write({.keys = {-0.5, 0, 0, 1.5, 0, 0}});
  expect_columns(frames(R"("frames": null, "motion_blur": {"position": "start"})").at("1"), ramp);
}

TEST_F(MotionBlur, ANormalMapTurnsWithItsSurface) {
  folder_.write("tilt.ppm", "P6 1 1 255\n\xd0\x80\xe0");
  write({.low = glm::vec2(-9),
         .high = glm::vec2(9),
         .path = "rotation",
         .keys = turning({0, 0, 1}, 2 * kPi),
         .has_tangents = true});
  const auto lit_from = [&](int side) {
    return mean_color(exposed(fmt::format(R"("samples": 16,
        "materials": {{"card": {{"type": "pbr", "roughness": 1, "normal_map": {{"type": "image", "file": "tilt.ppm"}}}}}},
        "lights": [{{"type": "sun", "direction": [{}, 0, -1], "intensity": 3}}])",
                                          side)))
        .r;
  };
  // Over a whole turn it leans to each side alike.
  const float left = lit_from(1);
  EXPECT_GT(left, 0.2);
  EXPECT_NEAR(lit_from(-1), left, 0.01);
}

TEST_F(MotionBlur, AVolumeCarriesItsPatternAlong) {
  const std::string job = R"("materials": {"card": {"type": "graph", "volume": {"type": "emission", "strength": {
      "type": "math", "operation": "less_than", "value_2": 0, "value": {
      "type": "separate_xyz", "output": "x", "vector": {"type": "texture_coordinate", "output": "object"}}}}}})";
  write({.low = {-2, -2}, .high = {0.3, 2}, .depth = 1});
  expect_columns(exposed(job), ramp, 0.04);
  // One that deforms leaves the pattern where it is, and cuts it with its own side.
  write({.low = {-2, -2}, .high = {0, 2}, .rig = Card::kMorphed, .path = "weights", .keys = {-1, 1}, .depth = 1});
  expect_columns(exposed(job), [](double x) { return x < 0 ? ramp(x) : 0; }, 0.04);
}

TEST_F(MotionBlur, AShadowMovesWithWhatCastsIt) {
  write({});
  // The camera is between the card and the wall.
  const Image image = exposed(fmt::format(R"("materials": {{"card": {}}}, "max_bounces": 0,
      "objects": [{{"model": "card.gltf", "position": [0, 0, 6]}}, {{"shape": "plane", "rotation": [90, 0, 0], "material": "card"}}],
      "lights": [{{"type": "sun", "direction": [0, 0, -1], "angle": 0, "intensity": {}}}])",
                                          kMatt, kPi));
  expect_columns(image, [](double x) { return 1 - ramp(x); }, 0.015);
}

TEST_F(MotionBlur, ATurningSurfaceIsLitByItsNormalThenAndNeverShadowsItself) {
  for (const Card::Rig rig : {Card::kRigid, Card::kSkinned}) {
    write({glm::vec2(-3), glm::vec2(3), rig, "rotation", turning({0, 1, 0}, 2)});
    const Image image = exposed(fmt::format(R"("materials": {{"card": {}}}, "samples": 64,
        "lights": [{{"type": "sun", "direction": [0, 0, -1], "angle": 0, "intensity": {}}}])",
                                            kMatt, kPi));
    EXPECT_NEAR(mean_color(image).r, std::sin(1.0), 0.003);
  }
}

TEST_F(MotionBlur, AMovingLampLightsAWallFromAllAlongItsPath) {
  for (const Card::Rig rig : {Card::kRigid, Card::kSkinned}) {
    write({glm::vec2(-0.01), glm::vec2(0.01), rig, "translation", {-2, 0, 0, 2, 0, 0}});
    const Image image = exposed(fmt::format(R"("samples": 64, "max_bounces": 0,
        "materials": {{"wall": {}, "card": {{"type": "graph", "surface": {{"type": "emission", "strength": 2500}}}}}},
        "objects": [{{"model": "card.gltf", "position": [0, 0, 1], "material": "card"}},
                    {{"shape": "plane", "rotation": [90, 0, 0], "material": "wall"}}],
        "camera": {{"position": [0, 0, 0.5], "look_at": [0, 0, 0], "orthographic": true, "height": 0.001}})",
                                            kMatt));
    // The mean of 1 / (1 + x^2)^2 from -1 to 1.
    EXPECT_NEAR(mean_color(image).r * kPi, 0.25 + kPi / 8, 0.005);
  }
}

TEST_F(MotionBlur, TheBitsAreTheSameAtAnyTileSizeAndAmongAnyFrames) {
  const std::string job =
      fmt::format(R"("size": 64, "samples": 64, "environment": {{"color": 1}}, "materials": {{"card": {}}},
      "motion_blur": {{"row_exposure": 0.5}},
      "objects": [{{"model": "card.gltf", "material": "card"}}, {{"shape": "sphere", "position": [0, 0, -2]}}])",
                  kMatt);
  for (const Card::Rig rig : {Card::kRigid, Card::kSkinned}) {
    write({{0, -0.3}, {0.9, 0.3}, rig, "rotation", turning({0, 0, 1}, 1)});
    const std::string alone = exposed(job, 64).encode();
    EXPECT_TRUE(alone == exposed(job, 16).encode());
    EXPECT_TRUE(alone == exposed(job + R"(, "frames": "1-2")").encode());
  }
}

TEST_F(MotionBlur, AShutterLeavesAStillScenesBitsAlone) {
  const std::string job =
      R"("environment": {"color": 1}, "samples": 16, "objects": [{"model": "card.gltf", "material": "card"}, {"shape": "sphere"}])";
  for (const Card::Rig rig : {Card::kRigid, Card::kSkinned}) {
    write({.rig = rig, .keys = {0.5, 0, 0, 0.5, 0, 0}});
    EXPECT_TRUE(exposed(job).encode() == exposed(job + R"(, "shutter": 0)").encode());
  }
}

TEST_F(MotionBlur, BadSettingsAreRefused) {
  write({});
  for (const char* changes : {R"("shutter": -1)", R"("motion_blur": {"curve": [0, 0]})",
                              R"("camera": {"motion": [{}]})", R"("camera": {"motion": [{}, {"direction": 0}]})"})
    EXPECT_THROW(exposed(changes), InputError) << changes;
}

TEST(MotionSteps, AStoredSceneKeepsThemButALoneStepIsDamage) {
  Scene scene{.meshes = {Hash::of("mesh")}, .instances = {{}, {}}, .materials = {Value::parse(R"({"type": "pbr"})")}};
  scene.instances[1].motion = {glm::mat4x3(2), glm::mat4x3(3)};
  EXPECT_EQ(decode_scene(encode_scene(scene)).instances[1].motion, scene.instances[1].motion);
  scene.instances[1].motion.pop_back();
  EXPECT_THROW(decode_scene(encode_scene(scene)), Error);
}

RC_GTEST_PROP(MotionSteps, TwoDescribeASteadyTurnOfAStretchedOrMirroredShape, ()) {
  const auto between = [](int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)) / 10.0; };
  const glm::dvec3 axis(between(-9, 9), between(1, 9), between(-9, 9));
  const glm::dvec3 scale(between(1, 50) * (*rc::gen::arbitrary<bool>() ? -1 : 1), between(1, 50), between(1, 50));
  const double start = between(0, 63);
  const double angle = between(1, 31);
  const auto exact = [&](double time) {
    return glm::dmat4x3(
        glm::scale(glm::rotate(glm::translate(glm::dmat4(1), axis * time), start + angle * time, axis), scale));
  };
  std::vector<glm::dmat4x3> steps(33);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = exact(time_of_step(i, steps.size()));
  drop_needless_steps(steps, exact(0.5), {glm::dvec3(-1), glm::dvec3(1)});
  RC_ASSERT(steps.size() == 2U);
  const double time = between(0, 11);
  RC_ASSERT(glm::length((transform_at(steps, time) - exact(time)) * glm::dvec4(1, 2, 3, 1)) < 1e-6);
}

}  // namespace
}  // namespace kiln
