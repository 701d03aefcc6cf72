#include <fmt/core.h>

#include <numbers>
#include <span>

#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

constexpr const char* kWhite = R"({"type": "graph", "surface": {"type": "diffuse", "color": 1}})";
constexpr const char* kBlack = R"({"type": "unlit", "color": 0})";
constexpr const char* kSky = R"("environment": {"color": 1})";
constexpr std::array kShapes{"ribbons", "thick", "linear"};

// It crosses the picture from left to right.
std::string rod(std::string_view shape, std::string_view more = "") {
  return fmt::format(R"({{"shape": "strands", "strand_shape": "{}", "radius": 0.25, "material": "m",
      "strands": [{{"points": [[-6, 0, 0], [-3, 0, 0], [0.1, 0, 0], [3, 0, 0], [6, 0, 0]], "color": [1, 0.5, 0]}}] {}}})",
                     shape, more);
}

std::string ball(std::string_view more = "") {
  return fmt::format(R"({{"shape": "points", "points": [[0, 0, 0]], "radius": 0.5, "material": "m" {}}})", more);
}

class Round : public RenderJob {
 protected:
  // The picture shows from -1 to 1 on x and y.
  Image show(std::string_view objects, std::string_view material, std::string_view more, int tile = 0) {
    return render(fmt::format(R"({{"samples": {}, "size": 32, "floor": false, "objects": [{}], "materials": {{"m": {}}},
        "camera": {{"position": [0, 0, 5], "look_at": [0, 0, 0], "orthographic": true, "height": 2}}, {}}})",
                              samples_, objects, material, more),
                  tile);
  }
  float covered(std::string_view objects) { return 1 - mean_color(show(objects, kBlack, kSky)).x; }

  int samples_ = 64;
};

TEST_F(Round, ATubeAtRightAnglesToTheViewHasNoSpecksBesideIt) {
  const Image image = show(R"({"shape": "strands", "strand_shape": "thick", "radius": 0.2, "tip": 1, "material": "m",
      "strands": [{"points": [[-0.7, 0, 0], [0, 0, 0], [0.7, 0, 0]]}]})",
                           kBlack, kSky + std::string(R"(, "filter": "box")"));
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 32; ++x) {
      const bool is_beside = y < 12 || y > 19 || x < 4 || x > 27;
      EXPECT_TRUE(!is_beside || image.at(0, x, y) > 0.999F) << x << ", " << y;
    }
  }
  EXPECT_EQ(image.at(0, 16, 16), 0);
}

TEST_F(Round, EachShapeCoversItsOwnAreaHoweverItIsScaled) {
  for (const char* shape : kShapes) {
    EXPECT_NEAR(covered(rod(shape)), 0.25, 0.003) << shape;
    EXPECT_NEAR(covered(rod(shape, R"(, "scale": [-2, 2, 2])")), 0.5, 0.003) << shape;
    EXPECT_NEAR(covered(rod(shape, R"(, "scale": [1, 3, 0.5])")), 0.75, 0.003) << shape;
  }
  EXPECT_NEAR(covered(ball()), std::numbers::pi / 16, 0.003);
  EXPECT_NEAR(covered(ball(R"(, "scale": [2, 0.5, 1])")), std::numbers::pi / 16, 0.003);
}

TEST_F(Round, NoShapeShadowsItself) {
  std::vector<std::string> objects{ball(), ball(R"(, "scale": [2, 0.5, 1])")};
  for (const char* shape : kShapes) objects.push_back(rod(shape, R"(, "rotation": [0, 50, 20])"));
  // With no bounce, any light that one blocked would be missed.
  const std::string once = fmt::format(R"({}, "max_bounces": 0)", kSky);
  for (const std::string& object : objects)
    EXPECT_TRUE(is_near(mean_color(show(object, kWhite, once)), vec3(1), 0.003F)) << object;
  const char* clear = R"({"type": "graph", "surface": {"type": "principled_hair", "color": 1}})";
  for (const std::string& object : std::span(objects).subspan(2))
    EXPECT_TRUE(is_near(mean_color(show(object, clear, once)), vec3(1), 0.005F)) << object;
}

// A matt cylinder that is lit from the side shows half of its width, with a mean cosine of 1/2.
TEST_F(Round, EachShapeIsLitAsACylinderByEachKindOfMaterial) {
  const char* sun = R"("lights": [{"type": "sun", "direction": [0, -1, 0], "intensity": 3.14159265, "angle": 0}])";
  for (const char* shape : kShapes) {
    for (const char* material :
         {R"({"type": "graph", "surface": {"type": "diffuse", "color": {"type": "color_attribute"}}})",
          R"({"type": "pbr", "color": 1, "specular": 0, "metallic": 0})",
          R"({"type": "phong", "color": 1, "specular": 0, "ambient": 0})"}) {
      const Image image = show(rod(shape), material, sun);
      EXPECT_TRUE(is_near(mean_color(image, {0, 12, 32, 4}), vec3(0.5, 0.25, 0), 0.02F)) << shape << material;
      EXPECT_EQ(mean_color(image, {0, 17, 32, 15}), vec3(0)) << shape << material;
    }
  }
}

TEST_F(Round, AGlowingPanelLightsHairFromBehindAsASkyDoes) {
  const char* clear = R"({"type": "graph", "surface": {"type": "principled_hair", "color": 1}},
      "glow": {"type": "graph", "surface": {"type": "emission"}})";
  const char* room = R"({"shape": "box", "size": [20, 12, 12], "material": "glow"})";
  for (const char* shape : kShapes) {
    const Image image = show(fmt::format("{}, {}", rod(shape), room), clear, R"("max_bounces": 0)");
    EXPECT_TRUE(is_near(mean_color(image, {0, 12, 32, 8}), vec3(1), 0.03F)) << shape;
  }
}

TEST_F(Round, AGlassPointLooksLikeAGlassBall) {
  const char* glass = R"({"type": "pbr", "color": 1, "metallic": 0, "roughness": 0, "transmission": 1, "thin": false,
      "attenuation_color": [1, 0.5, 0.25], "attenuation_distance": 1})";
  const Rect middle{12, 12, 8, 8};
  const vec3 mesh = mean_color(show(R"({"shape": "sphere", "radius": 0.5, "material": "m"})", glass, kSky), middle);
  EXPECT_LT(mesh.z, 0.4F);
  EXPECT_TRUE(is_near(mean_color(show(ball(), glass, kSky), middle), mesh, 0.02F));
}

TEST_F(Round, LightScattersUnderAPointOrAThickStrandAsUnderAMesh) {
  const char* wax = R"({"type": "graph", "surface": {"type": "subsurface_scattering", "color": [1, 0.5, 0.2],
      "scale": 0.1, "radius": 1}})";
  const Rect middle{12, 13, 8, 6};
  const vec3 mesh = mean_color(show(R"({"shape": "sphere", "radius": 0.5, "material": "m"})", wax, kSky), middle);
  EXPECT_TRUE(is_near(mean_color(show(ball(), wax, kSky), middle), mesh, 0.02F));
  // Red is not absorbed, so all of it comes out again.
  for (const char* shape : {"thick", "linear"})
    EXPECT_NEAR(mean_color(show(rod(shape), wax, kSky), middle).x, 1, 0.03) << shape;
}

// Nothing is near a lone strand, and it has no edges to round off.
TEST_F(Round, NodesThatLookAtTheSurfaceAroundAHitFindItSmoothAndOpen) {
  const auto glow = [](std::string_view color) {
    return fmt::format(R"({{"type": "graph", "surface": {{"type": "emission", "color": {}}}}})", color);
  };
  samples_ = 8;
  const Rect middle{14, 14, 4, 4};
  for (const std::string& object : {ball(), rod("ribbons"), rod("thick"), rod("linear")}) {
    const auto seen = [&](std::string_view color) {
      return mean_color(show(object, glow(color), R"("max_bounces": 0)"), middle);
    };
    EXPECT_TRUE(is_near(seen(R"({"type": "ambient_occlusion", "samples": 2})"), vec3(1), 0.01F)) << object;
    const vec3 normal = seen(R"({"type": "geometry", "output": "normal"})");
    EXPECT_GT(normal.x + normal.z, 0.05F);
    for (const char* node :
         {R"({"type": "bevel", "radius": 0.02})", R"({"type": "bump", "height": {"type": "uv_map"}})"})
      EXPECT_TRUE(is_near(seen(node), normal, 0.02F)) << object << node;
  }
}

TEST_F(Round, AMassOfClearFurVanishesInAFurnaceWithTheSameBitsAtAnyTileSize) {
  const char* fur = R"({"shape": "sphere", "radius": 0.4, "material": "white",
                        "fur": {"count": 2000, "length": 0.5, "radius": 0.004, "material": "m"}})";
  const std::string materials =
      fmt::format(R"({{"type": "graph", "surface": {{"type": "principled_hair", "color": 1}}}}, "white": {})", kWhite);
  const std::string more = fmt::format(R"({}, "max_bounces": 250)", kSky);
  const Image whole = show(fur, materials, more);
  EXPECT_TRUE(is_near(mean_color(whole), vec3(1), 0.01F));
  EXPECT_TRUE(whole == show(fur, materials, more, 16));
}

// A point that glows is never sampled as a light, so paths find it by the BSDF alone.
TEST_F(Round, FavouringTheRaysThatHeadForALampLeavesFurAsBright) {
  const auto lit_by = [&](std::string_view lamp, int samples = 16, int tile = 0) {
    return render(fmt::format(R"({{"samples": {}, "size": 128, "floor": false, "max_bounces": 3,
        "objects": [{{{}, "radius": 2, "position": [4, 0, 2], "material": "glow"}},
                    {{"shape": "sphere", "radius": 0.2, "material": "black",
                      "fur": {{"count": 600, "length": 0.7, "radius": 0.008, "material": "hair"}}}}],
        "materials": {{"black": {}, "glow": {{"type": "graph", "surface": {{"type": "emission", "strength": 20}}}},
            "hair": {{"type": "graph", "surface": {{"type": "principled_hair", "color": [0.9, 0.5, 0.2]}}}}}},
        "camera": {{"position": [0, 0, 5], "look_at": [0, 0, 0], "orthographic": true, "height": 2}}}})",
                              samples, lamp, kBlack),
                  tile);
  };
  const Image sampled = lit_by(R"("shape": "sphere")");
  const vec3 by_chance = mean_color(lit_by(R"("shape": "points", "points": [[0, 0, 0]])", 64));
  EXPECT_GT(by_chance.z, 0.01F);
  EXPECT_TRUE(is_near(mean_color(sampled) / by_chance, vec3(1), 0.04F));
  EXPECT_TRUE(sampled == lit_by(R"("shape": "sphere")", 16, 48));
}

}  // namespace
}  // namespace kiln
