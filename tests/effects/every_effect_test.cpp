// These tests read the registry, so a new effect is covered without being named.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "core/error.h"
#include "image_io/read_image.h"
#include "plan/plan.h"
#include "scene/stored.h"
#include "shaders/families.h"
#include "shaders/kernels.h"
#include "tests/effects/apply_effects.h"
#include "tests/support/run_plan.h"

namespace kiln {
namespace {

// Discs at several depths, before the sky.
SeenSurface discs(float x, float y) {
  const float across = std::fmod(x, 19.3F) - 9;
  const float down = std::fmod(y, 14.7F) - 7;
  if (std::hypot(across, down) > 6) return {};
  return {3 + std::floor(x / 11), {0, across > 0 ? 1 : 0, across > 0 ? 0 : 1}, 1 + static_cast<int>(y / 9)};
}

// Each number is left at its default, or drawn from its range with small values favoured.
std::string any_settings(const Declaration& effect) {
  Value settings = Value::object({{"type", std::string(effect.name)}});
  for (const Parameter& parameter : effect.parameters) {
    const double share = std::pow(*rc::gen::resize(100, rc::gen::inRange(0, 101)) / 100.0, 4);
    const double value = std::lerp(parameter.range.min, parameter.range.max, share);
    if (*rc::gen::element(true, false)) continue;
    if (parameter.type == Type::kNumber) settings = settings.with(std::string(parameter.name), value);
    if (parameter.type == Type::kInteger)
      settings = settings.with(std::string(parameter.name), static_cast<int>(value));
  }
  return Value::list({settings}).dump();
}

int any_between(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); }

bool is_valid_and_opaque(const Image& image) {
  for (int y = 0; y < image.rect().height; ++y) {
    for (int x = 0; x < image.rect().width; ++x) {
      const glm::vec4 pixel = pixel_at(image, x, y);
      if (!std::isfinite(pixel.r + pixel.g + pixel.b) || std::min({pixel.r, pixel.g, pixel.b}) < 0) return false;
      if (pixel.a != 1) return false;
    }
  }
  return true;
}

RC_GTEST_PROP(EveryEffect, GivesTheSameBitsAtAnyTileSize, ()) {
  const Image picture = paint_noise({any_between(1, 90), any_between(1, 60)}, 3);
  for (const Declaration* effect : effect_family()) {
    const std::string effects = any_settings(*effect);
    RC_LOG() << effects << "\n";
    RC_ASSERT(apply_effects(picture, effects, any_between(7, 50), discs) ==
              apply_effects(picture, effects, 4096, discs));
  }
}

RC_GTEST_PROP(EveryEffect, KeepsPixelsFiniteOpaqueAndNotNegative, ()) {
  const Image picture = paint_noise({any_between(1, 40), any_between(1, 30)}, *rc::gen::element(1e-9F, 2.0F, 1e15F));
  for (const Declaration* effect : effect_family()) {
    const std::string effects = any_settings(*effect);
    RC_LOG() << effects << "\n";
    RC_ASSERT(is_valid_and_opaque(apply_effects(picture, effects, 0, discs)));
  }
}

TEST(EveryEffect, KeepsNegativeValues) {
  const Image picture = paint({40, 40}, {0.5F, -0.1F, 0.5F, 1});
  for (const Declaration* effect : effect_family()) {
    const std::string effects = fmt::format(R"([{{"type": "{}"}}])", effect->name);
    const Image result = apply_effects(picture, effects, 0, [](float, float) { return SeenSurface(); });
    EXPECT_NEAR(result.at(1, 20, 20), -0.1, 0.005) << effects;
  }
  const char* graded = R"([{"type": "grade", "exposure": 1, "contrast": 2, "gamma": 2},
                           {"type": "blur", "radius": 90}, {"type": "bloom", "threshold": 0.1}])";
  EXPECT_NEAR(apply_effects(picture, graded).at(1, 20, 20), -0.2, 1e-4);
}

TEST(Effects, GiveAPartOfAFrameWhatTheWholeWouldHaveThere) {
  const Image whole = paint_noise({64, 48}, 1);
  const Rect part{20, 9, 30, 25};
  const Image cut = paint(part.size(), [&](int x, int y) { return pixel_at(whole, part.x + x, part.y + y); });
  const char* effects = R"([{"type": "vignette"}, {"type": "pixelate"}])";
  const Image expected = apply_effects(whole, effects);
  const Image actual = apply_effects(cut, effects, 7, {}, Rect{-part.x, -part.y, 64, 48});
  for (int y = 3; y < part.height - 3; ++y) {
    for (int x = 3; x < part.width - 3; ++x) {
      ASSERT_EQ(pixel_at(actual, x, y), pixel_at(expected, part.x + x, part.y + y)) << x << ", " << y;
    }
  }
}

TEST(EveryEffect, LeavesAnEmptyFrameEmpty) {
  const Image empty = paint({20, 20}, glm::vec4(0));
  for (const Declaration* effect : effect_family()) {
    const std::string effects = fmt::format(R"([{{"type": "{}"}}])", effect->name);
    EXPECT_TRUE(apply_effects(empty, effects, 0, [](float, float) { return SeenSurface(); }) == empty) << effects;
  }
}

TEST(Effects, RunInTheOrderListed) {
  const Image picture = paint_noise({40, 30}, 1);
  const Image blurred = apply_effects(picture, R"([{"type": "blur"}])");
  EXPECT_TRUE(apply_effects(picture, R"([{"type": "blur"}, {"type": "pixelate"}])") ==
              apply_effects(blurred, R"([{"type": "pixelate"}])"));
}

TEST(Effects, ThatAreNotAValidListAreRefused) {
  const Image picture = paint({4, 4}, glm::vec4(1));
  for (const char* effects : {R"({"type": "blur"})", R"([{"type": "blurr"}])", R"([{"type": "blur", "radius": -1}])"}) {
    EXPECT_THROW(apply_effects(picture, effects), InputError) << effects;
  }
}

TEST(PostJob, AppliesItsEffectsToTheImportedImage) {
  MemoryBlobs blobs;
  const Value settings = Value::parse(R"({"kind": "post", "post": [{"type": "grade", "exposure": 1}]})")
                             .with("image", to_stored(import_picture("P5 2 1 255 \xff\x80", blobs)));
  const Plan plan = make_plan(settings, {});
  ASSERT_EQ(plan.outputs.size(), 1);
  EXPECT_EQ(plan.outputs[0].id.name(), "1");
  const Image result = run_plan(plan, blobs, run_post_kernel).at(plan.outputs[0].stage).read({0, 0, 2, 1});
  EXPECT_NEAR(result.at(0, 0, 0), 2, 1e-5);
  EXPECT_NEAR(result.at(1, 1, 0), 2 * 0.2158605, 1e-5);

  EXPECT_THROW(make_plan(settings.with("image", settings["image"].with("size", 999)), {}), InputError);
  EXPECT_THROW(make_plan(settings.with("post", Value::parse(R"([{"type": "outline"}])")), {}), InputError);
}

}  // namespace
}  // namespace kiln
