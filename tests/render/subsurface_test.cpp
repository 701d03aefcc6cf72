#include <fmt/core.h>

#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

// Of a medium whose single bounces have this albedo, by van de Hulst's formula.
float color_for(float albedo) {
  const float root = std::sqrt(1 - albedo);
  return (1 - root) * (1 - 0.139F * root) / (1 + 1.17F * root);
}

std::string subsurface(const std::string& inputs) {
  return fmt::format(R"({{"type": "graph", "surface": {{"type": "subsurface_scattering", {}}}}})", inputs);
}

class Subsurface : public SmallAndAsShipped {
 protected:
  // The middle of a wide slab's top, under a white sky.
  Image slab(const std::string& material, float thickness, const std::string& more = "", int tile = 0) {
    return render(fmt::format(R"({{"environment": {{"color": 1}}, "samples": {}, "materials": {{"m": {}}},
        "camera": {{"position": [0, 9, 0], "look_at": [0, 0, 0], "up": [0, 0, 1], "orthographic": true, "height": 1}},
        "objects": [{{"shape": "box", "size": [50, {}, 50], "material": "m"}}] {}}})",
                              as_shipped_ ? 64 : 256, material, thickness, more),
                  tile);
  }
};

// A half-space that is lit head-on reflects 1 - H(1) sqrt(1 - albedo). H is from Chandrasekhar 1950, "Radiative
// transfer", table XI.
TEST_P(Subsurface, ADeepMediumReflectsWhatTheoryGivesWhateverEachChannelsRadius) {
  const std::string material = subsurface(
      fmt::format(R"("color": [{}, {}, {}], "radius": [1, 0.5, 0.1], "scale": 0.02, "ior": 1, "roughness": 0)",
                  color_for(0.975F), color_for(0.9F), color_for(0.5F)));
  const vec3 expected(1 - 2.2710F * std::sqrt(0.025F), 1 - 1.8501F * std::sqrt(0.1F), 1 - 1.2513F * std::sqrt(0.5F));
  EXPECT_TRUE(is_near(mean_color(slab(material, 4)), expected, 0.02F));
}

TEST_P(Subsurface, AWhiteMediumLosesNoLight) {
  for (const char* inputs : {R"("anisotropy": 0)", R"("anisotropy": 0.6)", R"("anisotropy": -0.5)"}) {
    const std::string material =
        subsurface(fmt::format(R"("color": 1, "radius": [1, 0.8, 0.4], "scale": 0.1, {})", inputs));
    EXPECT_TRUE(is_near(mean_color(slab(material, 0.2F)), vec3(1))) << inputs;
  }
}

TEST_P(Subsurface, BurleysProfileReflectsItsColourFromAFlatFace) {
  const std::string material = subsurface(R"("color": [0.9, 0.5, 0.2], "scale": 0.2, "falloff": "burley")");
  EXPECT_TRUE(is_near(mean_color(slab(material, 4)), vec3(0.9F, 0.5F, 0.2F), 0.02F));
}

TEST_P(Subsurface, WalksPassThroughOtherObjects) {
  const std::string material = subsurface(R"("color": 1, "radius": 1, "scale": 0.1)");
  const Image picture = render(fmt::format(
      R"({{"environment": {{"color": 1}}, "samples": 64, "materials": {{"m": {}, "black": {{"type": "pbr", "color": 0}}}},
      "camera": {{"position": [0, 9, 0], "look_at": [0, 0, 0], "up": [0, 0, 1], "orthographic": true, "height": 0.2}},
      "objects": [{{"shape": "sphere", "material": "m"}}, {{"shape": "sphere", "scale": 0.9, "material": "black"}}]}})",
      material));
  EXPECT_TRUE(is_near(mean_color(picture), vec3(1), 0.02F));
}

TEST_P(Subsurface, TilesDoNotChangeItsBits) {
  const std::string material = subsurface(R"("anisotropy": 0.3)");
  const std::string more = R"(, "size": [48, 32])";
  EXPECT_TRUE(slab(material, 1, more, 16) == slab(material, 1, more, 64));
}

INSTANTIATE_TEST_SUITE_P(Each, Subsurface, testing::Bool(), SmallAndAsShipped::name);

}  // namespace
}  // namespace kiln
