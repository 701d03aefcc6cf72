#include <fmt/core.h>

#include <glm/common.hpp>

#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

class Transmission : public SmallAndAsShipped {};

constexpr const char* kLeaf = R"({"type": "pbr", "color": [0.8, 0.4, 0.2], "specular": 0, "diffuse_transmission": 0.25,
                                  "diffuse_transmission_color": [0.4, 1, 0.8]})";

TEST_P(Transmission, AMattSheetSharesItsLightBetweenItsSides) {
  const auto lit_by = [&](int rise) {
    return floor_color(
        kLeaf,
        fmt::format(R"({{"lights": [{{"type": "sun", "direction": [0, {}, 0], "intensity": 3.14159}}]}})", rise));
  };
  const vec3 reflected(0.6F, 0.3F, 0.15F);
  const vec3 transmitted(0.1F, 0.25F, 0.2F);
  EXPECT_TRUE(is_near(lit_by(-1), reflected));
  EXPECT_TRUE(is_near(lit_by(1), transmitted));
  EXPECT_TRUE(is_near(floor_color(kLeaf, R"({"environment": {"color": 1}})"), reflected + transmitted));
}

TEST_P(Transmission, ACloudySolidMakesNoLight) {
  for (const char* keys : {R"("transmission": 0.5, "roughness": 0)", R"("transmission": 0.9, "roughness": 0.3)",
                           R"("transmission": 0.5, "roughness": 0, "diffuse_transmission": 0.5)"}) {
    const vec3 mean = mean_color(render(fmt::format(R"({{"samples": 64, "max_bounces": 50, "floor": false,
        "camera": {{"position": [0, 0, 20], "look_at": [0, 0, 0], "orthographic": true, "height": 1}},
        "materials": {{"m": {{"type": "pbr", "color": 1, "thin": false, {}}}}}, "environment": {{"color": 1}},
        "objects": [{{"shape": "sphere", "material": "m"}}]}})",
                                                    keys)));
    EXPECT_LT(mean.y, 1.02) << keys;
    // Total reflection traps some of it in the sphere.
    EXPECT_GT(mean.y, 0.7) << keys;
  }
}

// All the light that crosses a wide slab goes at least its thickness, and diffuse light goes further.
TEST_P(Transmission, ACloudySolidAbsorbsOnTheWayThrough) {
  const auto seen_through = [&](const char* keys) {
    return mean_color(render(fmt::format(R"({{"samples": 256, "floor": false,
        "camera": {{"position": [0, 0, 20], "look_at": [0, 0, 0], "orthographic": true, "height": 1}},
        "materials": {{"m": {{"type": "pbr", "color": 1, "specular": 0, "ior": 1, "diffuse_transmission": 1,
                            "attenuation_color": [1, 0.5, 0.25], {}}}}}, "environment": {{"color": 1}},
        "objects": [{{"shape": "box", "size": [200, 200, 1], "material": "m"}}]}})",
                                         keys)));
  };
  // Twice the exponential integral E3 of the optical depth.
  const vec3 diffuse(1, 0.3354F, 0.1315F);
  EXPECT_TRUE(is_near(seen_through(R"("transmission": 0)"), diffuse, 0.02F));
  EXPECT_TRUE(is_near(seen_through(R"("transmission": 0.5)"), (diffuse + vec3(1, 0.5F, 0.25F)) / 2.0F, 0.02F));
}

// A slab, seen at 60 degrees, moves the edge of a lamp behind it sideways.
TEST_P(Transmission, GlassBendsEachColourByItsOwnIndex) {
  constexpr double kIor = 1.6;
  constexpr double kDispersion = 4;
  const Image picture = render(fmt::format(R"({{"samples": 256,
      "camera": {{"position": [0, 0, 20], "look_at": [0, 0, 0], "orthographic": true, "height": 2}},
      "materials": {{"glass": {{"type": "pbr", "transmission": 1, "roughness": 0, "specular": 0, "ior": {}, "dispersion": {}}},
                    "lamp": {{"type": "unlit"}}}},
      "objects": [{{"shape": "box", "size": [12, 12, 1], "rotation": [0, 60, 0], "material": "glass"}},
                  {{"shape": "box", "size": [10, 10, 1], "position": [5, 0, -20], "material": "lamp"}}]}})",
                                           kIor, kDispersion));
  const auto shift = [&](double nanometres) {
    const double ior = kIor + (kIor - 1) * kDispersion / 20 * (523655 / (nanometres * nanometres) - 1.5168);
    return static_cast<float>(std::sqrt(0.75) * (1 - 0.5 / std::sqrt(ior * ior - 0.75)));
  };
  // The wavelengths are about the middles of Rec. 709's primaries.
  EXPECT_TRUE(is_near(glm::abs(mean_color(picture) - 0.5F) * 2.0F, {shift(600), shift(538), shift(454)}, 0.01F));
}

INSTANTIATE_TEST_SUITE_P(Each, Transmission, testing::Bool(), SmallAndAsShipped::name);

}  // namespace
}  // namespace kiln
