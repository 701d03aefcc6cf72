// The passes that a compositor takes.
#include <fmt/core.h>

#include <bit>
#include <glm/common.hpp>
#include <glm/trigonometric.hpp>
#include <glm/vec4.hpp>

#include "render/denoise/denoiser.h"
#include "scene/labels.h"
#include "scene/render_passes.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

vec3 color_at(const Image& image, int first, int x, int y) {
  return {image.at(first, x, y), image.at(first + 1, x, y), image.at(first + 2, x, y)};
}

vec3 mean_layer(const Image& layers, int layer) {
  const Rect rect = layers.rect();
  vec3 sum(0);
  for (int pixel = 0; pixel < rect.size().area(); ++pixel)
    sum += color_at(layers, 3 * layer, pixel % rect.width, pixel / rect.width);
  return sum / static_cast<float>(rect.size().area());
}

float mean_alpha(const Image& picture) {
  const Rect rect = picture.rect();
  float sum = 0;
  for (int pixel = 0; pixel < rect.size().area(); ++pixel) sum += picture.at(3, pixel % rect.width, pixel / rect.width);
  return sum / static_cast<float>(rect.size().area());
}

class Compositing : public RenderJob {
 protected:
  using Outputs = std::map<std::string, Image>;

  // Each way in which light can reach the film.
  static Value busy_scene(const std::string& more) {
    return Value::parse(fmt::format(R"({{
      "objects": [{{"shape": "sphere", "position": [0, 1, 0], "material": "glass"}},
                  {{"shape": "box", "position": [2, 0.5, 0], "material": "toon"}},
                  {{"shape": "box", "position": [-2, 0.5, 1], "material": "lamp", "light_group": "lamp"}},
                  {{"shape": "box", "position": [-2, 2, -1], "material": "frosted"}},
                  {{"shape": "sphere", "position": [2, 2, 0], "radius": 0.6, "material": "graph"}}],
      "materials": {{"glass": {{"type": "pbr", "transmission": 1, "roughness": 0, "color": [1, 0.8, 0.6]}},
                     "frosted": {{"type": "pbr", "transmission": 1, "roughness": 0.4}}, "toon": {{"type": "gradient", "shadows": true}},
                     "lamp": {{"type": "pbr", "emission": 3, "alpha": 0.7, "clearcoat": 1}},
                     "graph": {{"type": "graph", "surface": {{"type": "principled", "subsurface_weight": 0.5}}}}}},
      "lights": [{{"type": "rectangle", "position": [0, 4, 0], "intensity": 9, "visible_to_camera": true, "light_group": "key"}},
                 {{"type": "point", "position": [3, 3, 3], "intensity": 9}},
                 {{"type": "sun", "direction": [0, -0.2, 1], "angle": 9, "light_group": "key"}}],
      "camera": {{"position": [0, 2, 8], "look_at": [0, 1.5, 0]}}, "environment": {{"color": 0.3, "light_group": "sky"}},
      "size": [64, 48], "samples": 32, "clamp": 3, "passes": ["diffuse", "light_groups"], {}}})",
                                    more));
  }

  static void expect_sets_add_up(const Outputs& outputs) {
    const Image& picture = outputs.at("1");
    const Image& layers = outputs.at("1.layers");
    ASSERT_EQ(layers.channels(), 3 * (kLightLayers + 4));
    float worst = 0;
    for (int pixel = 0; pixel < picture.rect().size().area(); ++pixel) {
      const int x = pixel % picture.rect().width;
      const int y = pixel / picture.rect().width;
      std::array<vec3, 2> sums{vec3(0), vec3(0)};
      for (int layer = 0; layer < layers.channels() / 3; ++layer)
        sums[layer < kLightLayers ? 0 : 1] += color_at(layers, 3 * layer, x, y);
      for (const vec3& sum : sums) {
        const vec3 off = glm::abs(sum - color_at(picture, 0, x, y)) / (color_at(picture, 0, x, y) + 0.01F);
        worst = std::max({worst, off.x, off.y, off.z});
      }
    }
    EXPECT_LT(worst, 1e-4);
  }

  // A wall fills the picture.
  Outputs render_wall(const std::string& material, const std::string& more) {
    return render_outputs(Value::parse(fmt::format(
        R"({{"objects": [{{"shape": "plane", "material": "wall"}}], "materials": {{"wall": {}}}, "environment": {{"color": 1}},
             "camera": {{"position": [0, 2, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "fov": 5}}, {}}})",
        material, more)));
  }
};

TEST_F(Compositing, EachSetAddsUpToThePictureAndLeavesItAsItWas) {
  for (const char* more : {R"("floor": true)", R"("floor": "shadow", "fog": {"density": 0.05}, "film_exposure": 2)",
                           R"("floor": "shadow", "transparent": true, "adaptive": true)"}) {
    SCOPED_TRACE(more);
    const Outputs outputs = render_outputs(busy_scene(more));
    expect_sets_add_up(outputs);
    EXPECT_TRUE(outputs.at("1") == render_outputs(busy_scene(more).with("passes", {})).at("1"));
  }
}

TEST_F(Compositing, TheyStillAddUpOnceDenoised) {
  if (!Denoiser::is_available()) GTEST_SKIP() << "built without the denoiser";
  const Outputs clean = render_outputs(busy_scene(R"("floor": true, "denoise": true)"));
  expect_sets_add_up(clean);
  const Outputs noisy = render_outputs(busy_scene(R"("floor": true)"));
  for (const int layer : {kDiffuseLayer, kTransmissionLayer, kEmissionLayer})
    EXPECT_TRUE(is_near(mean_layer(clean.at("1.layers"), layer), mean_layer(noisy.at("1.layers"), layer), 0.1F));
}

TEST_F(Compositing, AGroupIsThePictureThatItsLightsGiveAlone) {
  const Value job = busy_scene(R"("floor": true)").with("clamp", {}).with("samples", 128);
  const Image layers = render_outputs(job).at("1.layers");
  // The groups are other, key, lamp and sky.
  std::vector<Value> lights = job["lights"].items();
  lights.erase(lights.begin() + 1);
  const Value dark_lamp = job["materials"].with("lamp", job["materials"]["lamp"].with("emission", 0));
  const Value key_alone = job.with("lights", Value::list(lights)).with("materials", dark_lamp);
  const auto picture_of = [&](const Value& lit) {
    return mean_color(render_outputs(lit.with("environment", Value::parse(R"({"color": 0})"))).at("1"));
  };
  EXPECT_TRUE(is_near(mean_layer(layers, kLightLayers + 1), picture_of(key_alone), 0.04F));
  const Value plain = job["materials"].with("toon", "pbr");
  EXPECT_TRUE(is_near(mean_layer(render_outputs(job.with("materials", plain)).at("1.layers"), kLightLayers + 2),
                      picture_of(job.with("materials", plain).with("lights", {})), 0.04F));
}

TEST_F(Compositing, ColouredPlasticHasAColouredDiffuseAndAWhiteSpecular) {
  for (const char* plastic : {R"({"type": "pbr", "color": [0.8, 0, 0], "roughness": 0.2})",
                              R"({"type": "graph", "surface": {"type": "principled", "base_color": [0.8, 0, 0]}})"}) {
    const Image layers = render_wall(plastic, R"("passes": ["specular"])").at("1.layers");
    EXPECT_TRUE(is_near(mean_layer(layers, kDiffuseLayer), {0.77F, 0, 0}, 0.03F)) << plastic;
    EXPECT_TRUE(is_near(mean_layer(layers, kSpecularLayer), vec3(0.04F), 0.15F)) << plastic;
    EXPECT_EQ(mean_layer(layers, kBackgroundLayer), vec3(0));
  }
}

TEST_F(Compositing, LightGoesToTheLayerOfWhatTheCameraSees) {
  const auto share_of = [&](const std::string& material, int layer, const std::string& more = "") {
    const Outputs outputs = render_wall(material, R"("passes": ["volume"])" + more);
    return mean_layer(outputs.at("1.layers"), layer).x / mean_color(outputs.at("1")).x;
  };
  EXPECT_NEAR(share_of(R"({"type": "pbr", "transmission": 1, "roughness": 0})", kTransmissionLayer), 0.96, 0.01);
  EXPECT_NEAR(share_of(R"({"type": "pbr", "metallic": 1})", kSpecularLayer), 1, 1e-4);
  EXPECT_NEAR(share_of(R"({"type": "pbr", "color": 0, "specular": 0, "emission": 1})", kEmissionLayer), 1, 1e-3);
  EXPECT_NEAR(share_of(R"({"type": "pbr", "alpha": 0})", kBackgroundLayer), 1, 1e-4);
  EXPECT_GT(share_of(R"({"type": "pbr", "color": 0, "specular": 0})", kVolumeLayer,
                     R"(, "fog": {"density": 0.1}, "lights": [{"type": "point", "position": [1, 1, 0]}])"),
            0.99);
}

TEST_F(Compositing, PolishedGlassLetsThePlateShowAndKeepsItsColour) {
  const auto pixel_of = [&](const std::string& glass, const std::string& more = "") {
    const Image picture = render_wall(glass, R"("transparent": true)" + more).at("1");
    return glm::vec4(mean_color(picture), mean_alpha(picture));
  };
  const std::string clear = R"({"type": "pbr", "transmission": 1, "roughness": 0, "color": [0.5, 1, 0.5]})";
  const glm::vec4 tinted = pixel_of(clear);
  EXPECT_NEAR(tinted.w, 0.52, 0.01);
  // Over a plate like the environment, it is the picture that is not transparent.
  EXPECT_TRUE(is_near(vec3(tinted) + (1 - tinted.w), mean_color(render_wall(clear, R"("seed": 0)").at("1")), 0.01F));
  EXPECT_EQ(pixel_of(clear, R"(, "transparent_glass": false)").w, 1);
  EXPECT_EQ(pixel_of(R"({"type": "pbr", "transmission": 1, "roughness": 0.3})").w, 1);
  EXPECT_NEAR(pixel_of(R"({"type": "graph", "surface": {"type": "glass", "roughness": 0}})").w, 0.04, 0.01);
}

TEST_F(Compositing, TheShadowLayerTakesThePlaceOfTheShadowInTheAlpha) {
  const Value job = Value::parse(R"({"objects": [{"shape": "sphere"}], "floor": "shadow", "transparent": true,
      "environment": {"color": 1}, "camera": {"position": [3, 1, 0], "look_at": [1.5, -1, 0], "fov": 5}})");
  const float shadow = render_outputs(job).at("1").at(3, 8, 8);
  ASSERT_GT(shadow, 0.05);
  for (const bool transparent : {true, false}) {
    const Outputs apart =
        render_outputs(job.with("transparent", transparent).with("passes", Value::list({"shadow_catcher"})));
    EXPECT_NEAR(apart.at("1.layers").at(0, 8, 8), 1 - shadow, 1e-5);
    EXPECT_NEAR(apart.at("1").at(3, 8, 8), transparent ? 0 : 1, 1e-5);
  }
}

TEST_F(Compositing, CryptomatteCoversWhatTheAlphaDoesByName) {
  const Outputs outputs = render_outputs(Value::parse(R"({"transparent": true, "passes": ["cryptomatte"], "size": 24,
      "objects": [{"shape": "sphere", "material": "veil"}, {"shape": "sphere", "position": [0, 0, -3]},
                  {"shape": "box", "position": [1, 1, -1], "name": "crate"}],
      "materials": {"veil": {"type": "pbr", "alpha": 0.5}}, "filter": "gaussian",
      "camera": {"position": [0, 0, 6], "look_at": [0, 0, 0], "fov": 30}})"));
  const Image& mattes = outputs.at("1.mattes");
  const auto id_at = [&](int channel, int x, int y) { return std::bit_cast<uint32_t>(mattes.at(channel, x, y)); };
  EXPECT_EQ(id_at(kObjectRanksChannel, 12, 12), cryptomatte_id("sphere"));
  EXPECT_EQ(id_at(kObjectRanksChannel + 2, 12, 12), cryptomatte_id("sphere.001"));
  EXPECT_NEAR(mattes.at(kObjectRanksChannel + 1, 12, 12), 0.75, 0.15);
  EXPECT_EQ(id_at(kMaterialRanksChannel, 12, 12), cryptomatte_id("veil"));
  EXPECT_EQ(id_at(kObjectRanksChannel, 19, 4), cryptomatte_id("crate"));
  for (int pixel = 0; pixel < 24 * 24; ++pixel) {
    for (const int first : {kObjectRanksChannel, kMaterialRanksChannel}) {
      float covered = 0;
      for (int rank = 0; rank < kCryptomatteRanks; ++rank)
        covered += mattes.at(first + 2 * rank + 1, pixel % 24, pixel / 24);
      ASSERT_NEAR(covered, outputs.at("1").at(3, pixel % 24, pixel / 24), 1e-5);
    }
  }
}

TEST_F(Compositing, MistAndOcclusionGoByDistance) {
  const Image mattes = render_outputs(Value::parse(R"({"passes": ["mist", "ambient_occlusion"], "samples": 256,
      "objects": [{"shape": "plane"}, {"shape": "sphere", "position": [0, 2, 0]}], "occlusion_distance": 10,
      "mist": {"start": 1, "depth": 8, "falloff": "quadratic"},
      "camera": {"position": [0, 3, 4], "look_at": [0, 0, 0], "fov": 0.1}})"))
                           .at("1.mattes");
  EXPECT_NEAR(mattes.at(kMistChannel, 8, 8), 0.25, 1e-3);
  // A ball covers the square of the sine of its half angle.
  EXPECT_NEAR(mattes.at(kOcclusionChannel, 8, 8), 0.75, 0.02);
}

TEST_F(Compositing, MotionIsInPixelsToTheFramesAroundEvenIfTheyAreNotRendered) {
  const Value job = Value::parse(R"({"passes": ["position", "uv", "motion"], "samples": 1, "frames": "2",
      "objects": [{"shape": "plane", "size": 4}],
      "camera": {"orthographic": true, "height": 4, "up": [0, 0, -1], "interpolation": "linear", "keyframes": [
        {"frame": 1, "position": [-1, 2, 0], "look_at": [-1, 0, 0]}, {"frame": 2, "position": [0, 2, 0], "look_at": [0, 0, 0]},
        {"frame": 3, "position": [0, 2, -0.5], "look_at": [0, 0, -0.5]}]}})");
  const Image geometry = render_outputs(job).at("2.geometry");
  const std::array<float, kGeometryChannels> expected{1.125F, 0, -1.625F, 0.78125F, 0.90625F, 1, 4, 0, 0, 2};
  for (int channel = 0; channel < kGeometryChannels; ++channel)
    EXPECT_NEAR(geometry.at(channel, 12, 1), expected[channel], 1e-4) << channel;
  EXPECT_TRUE(geometry == render_outputs(job.with("frames", "1-3")).at("2.geometry"));
}

TEST_F(Compositing, ATurntableMovesItsFrontOneWay) {
  const Image geometry =
      render_outputs(Value::parse(R"({"passes": ["motion"], "samples": 1, "turntable": 360, "size": 17,
      "frames": "1", "objects": [{"shape": "sphere"}],
      "camera": {"orthographic": true, "height": 2, "position": [0, 0, 3], "look_at": [0, 0, 0]}})"))
          .at("1.geometry");
  const float step = 8.5F * std::sin(glm::radians(1.0F));
  EXPECT_NEAR(geometry.at(kMotionChannel, 8, 8), -step, 2e-3);
  EXPECT_NEAR(geometry.at(kMotionChannel + 2, 8, 8), -step, 2e-3);
}

}  // namespace
}  // namespace kiln
