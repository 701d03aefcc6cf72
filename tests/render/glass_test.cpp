#include <fmt/core.h>
#include <fmt/ranges.h>

#include <glm/exponential.hpp>
#include <numbers>

#include "tests/render/render_job.h"

namespace kiln {
namespace {

using glm::vec3;

constexpr double kPi = std::numbers::pi;
// The floor is dark, so that little of its light comes back off the glass.
constexpr float kFloorAlbedo = 0.02F;

// Each of these lights gives the floor's middle an irradiance of pi, from 3 m above it.
constexpr const char* kPoint = R"({"type": "point", "position": [0, 3, 0], "intensity": 28.274})";
constexpr const char* kSpot = R"({"type": "spot", "position": [0, 3, 0], "angle": 120, "intensity": 28.274})";
constexpr const char* kSun = R"({"type": "sun", "intensity": 3.1416})";
constexpr const char* kDisc = R"({"type": "disc", "position": [0, 3, 0], "radius": 0.03, "intensity": 10000})";

constexpr const char* kPane = R"({"shape": "plane", "size": 40, "position": [0, 2, 0], "material": "glass"})";
constexpr const char* kSlab = R"({"shape": "box", "size": [40, 0.01, 40], "position": [0, 2, 0], "material": "glass"})";

// A lens or a hollow ball, as an OBJ file: caps of spheres about the Y axis, each turned inside out if its radius is
// negative.
struct Cap {
  double radius, centre, from, to;  // the last two are latitudes
};
std::string caps(std::initializer_list<Cap> list) {
  constexpr int kRings = 16;
  constexpr int kSegments = 32;
  std::string text;
  std::string faces;
  for (int first = 1; const Cap& cap : list) {
    for (int vertex = 0; vertex < (kRings + 1) * kSegments; ++vertex) {
      const int ring = vertex / kSegments;
      const double latitude = std::lerp(cap.from, cap.to, static_cast<double>(ring) / kRings);
      const double turn = 2 * kPi * (vertex % kSegments) / kSegments;
      const glm::dvec3 normal(std::cos(latitude) * std::cos(turn), std::sin(latitude),
                              std::cos(latitude) * std::sin(turn));
      const glm::dvec3 at = normal * cap.radius;
      text += fmt::format("v {} {} {}\nvn {} {} {}\n", at.x, at.y + cap.centre, at.z, normal.x, normal.y, normal.z);
      if (ring == 0) continue;
      const int own = first + vertex;
      const int next = first + ring * kSegments + (vertex + 1) % kSegments;
      faces += fmt::format("f {0}//{0} {1}//{1} {2}//{2} {3}//{3}\n", own - kSegments, own, next, next - kSegments);
    }
    first += (kRings + 1) * kSegments;
  }
  return text + faces;
}

// The two sides of a steep cone with open ends. Their quads are cut along opposite diagonals.
std::string cone_shade() {
  constexpr int kSegments = 32;
  std::string text;
  for (const double side : {1.0, -1.0}) {
    for (int vertex = 0; vertex < 2 * kSegments; ++vertex) {
      const bool top = vertex % 2 == 1;
      const double radius = (top ? 0.05 : 0.45) + 0.002 * side;
      const double turn = 2 * kPi * std::floor(vertex / 2.0) / kSegments;
      text += fmt::format("v {} {} {}\nvn {} {} {}\n", radius * std::cos(turn), top ? 0.4 : 0, radius * std::sin(turn),
                          side * std::cos(turn), side, side * std::sin(turn));
    }
    for (int segment = 0; segment < kSegments; ++segment) {
      const int own = 2 * (segment - kSegments);
      const int next = 2 * ((segment + 1) % kSegments - kSegments);
      text += fmt::format(fmt::runtime(side > 0 ? "f {0}//{0} {1}//{1} {3}//{3}\nf {0}//{0} {3}//{3} {2}//{2}\n"
                                                : "f {0}//{0} {2}//{2} {1}//{1}\nf {1}//{1} {2}//{2} {3}//{3}\n"),
                          own, own + 1, next, next + 1);
    }
  }
  return text;
}

class GlassAndLight : public SmallAndAsShipped {
 protected:
  struct Light {
    vec3 share;   // of what the floor gets from those lights in the open
    float noise;  // between pixels, relative to their mean
  };

  // `glass` holds the keys that differ from polished solid glass, and `more` any further keys of the job.
  Light through(const std::string& objects, const std::string& glass, const std::string& light,
                const std::string& more = "{}") {
    Value material = Value::parse(R"({"type": "pbr", "transmission": 1, "roughness": 0, "color": 1})");
    for (const auto& [key, value] : Value::parse("{" + glass + "}").entries()) material = material.with(key, value);
    Value job = Value::parse(fmt::format(R"({{"lights": [{}],
        "objects": [{{"shape": "plane", "size": 100, "material": "floor"}}, {}],
        "materials": {{"glass": {}, "floor": {{"type": "pbr", "specular": 0, "color": {}}}}},
        "camera": {{"position": [0, 0.01, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "orthographic": true,
                    "height": 0.01}}}})",
                                         light, objects, material.dump(), kFloorAlbedo));
    for (const auto& [key, value] : Value::parse(more).entries()) job = job.with(key, value);
    const Image image = render_outputs(job).at("1");
    const vec3 mean = mean_color(image);
    double squares = 0;
    for (int y = 0; y < image.rect().height; ++y) {
      for (int x = 0; x < image.rect().width; ++x) squares += std::pow(image.at(0, x, y) / mean.x - 1, 2);
    }
    return {mean / kFloorAlbedo,
            static_cast<float>(std::sqrt(squares / static_cast<double>(image.rect().size().area())))};
  }

  // What the camera sees through the glass, along a slope, of an evenly bright world beyond it. Only paths are
  // involved, and by reciprocity this is the share that the glass passes of a sun on that slope.
  float seen_through(const std::string& object, const std::string& glass, double slope) {
    const std::string more = fmt::format(R"({{"samples": 256, "max_bounces": 16, "size": 16,
        "camera": {{"position": [{}, 1, 0], "look_at": [0, 2, 0], "up": [0, 0, 1], "fov": 1}}}})",
                                         slope);
    const std::string sky = R"({"type": "rectangle", "position": [0, 2.1, 0], "size": 40, "intensity": 1})";
    return through(object, glass, sky, more).share.x * kFloorAlbedo;
  }

  Image view_into_water(const std::string& objects, const std::string& more) {
    return render(fmt::format(R"({{"objects": [{{"shape": "box", "size": 4, "material": "water"}}, {}],
        "materials": {{
          "water": {{"type": "pbr", "transmission": 1, "roughness": 0, "ior": 1.33, "attenuation_color": [0.1, 0.5, 0.9]}},
          "*": {{"type": "pbr", "color": 0, "specular": 0, "emission": 1}}}}, {}}})",
                              objects, more));
  }
};

vec3 after_water(float depth) { return glm::pow(vec3(0.1F, 0.5F, 0.9F), vec3(depth)); }

TEST_P(GlassAndLight, EveryKindOfLightPassesEveryKindOfWindowSmoothly) {
  struct Window {
    std::string objects, glass;
    vec3 passes;
  };
  const std::string second =
      R"(, {"shape": "box", "size": [40, 0.01, 40], "position": [0, 2.1, 0], "material": "glass"})";
  // A solid pane passes (1 - R) / (1 + R) of the light, with all its inner reflections.
  const float solid = 0.96F / 1.04F;
  for (const Window& window : std::vector<Window>{
           {kPane, R"("thin": true)", vec3(0.96F)},
           {kPane, R"("thin": true, "color": [0.9, 0.1, 0.2])", vec3(0.9F, 0.1F, 0.2F) * 0.96F},
           {kPane, R"("thin": true, "roughness": 0.06)", vec3(0.96F)},
           {kPane, R"("thin": true, "roughness": 0.2)", vec3(0.96F)},
           {kPane, R"("thin": true, "clearcoat": 1)", vec3(0.96F * 0.96F)},
           {kPane, R"("thin": true, "transmission": 0.5, "color": 0.1)", vec3(0.96F * 0.05F)},
           {kSlab, "", vec3(solid)},
           {kSlab, R"("roughness": 0.25)", vec3(solid)},
           {kSlab, R"("attenuation_color": [0.5, 0.8, 1], "attenuation_distance": 0.01)", vec3(0.5F, 0.8F, 1) * solid},
           {kSlab + second, "", vec3(solid * solid)}}) {
    for (const char* light : {kPoint, kSpot, kSun, kDisc}) {
      const Light found = through(window.objects, window.glass, light, R"({"max_bounces": 0})");
      EXPECT_TRUE(is_near(found.share, window.passes, 0.025F)) << window.objects << window.glass << light;
      EXPECT_LT(found.noise, 0.04F) << window.objects << window.glass << light;
    }
  }
}

TEST_P(GlassAndLight, TheSkyIsCountedOnceThroughAWindow) {
  const std::string sky =
      R"({"environment": {"color": 1}, "objects": [{"shape": "plane", "size": 100, "material": "floor"},
      {"shape": "plane", "size": 1e4, "position": [0, 1, 0], "material": "glass"}]})";
  // The cosine-weighted mean of Schlick's weight is 1 / 21.
  EXPECT_TRUE(is_near(through(kPane, R"("thin": true, "color": [1, 0.7, 0.4])", "", sky).share,
                      vec3(1, 0.7F, 0.4F) * (0.96F * 20 / 21)));
}

TEST_P(GlassAndLight, FrostedGlassPassesASlantingSunAsPathsDo) {
  for (const auto& [object, thin] : {std::pair(kPane, true), {kSlab, false}}) {
    for (const double roughness : {0.3, 0.5, 1.0}) {
      for (const double slope : {0.0, 1.0}) {
        const std::string glass = fmt::format(R"("thin": {}, "roughness": {})", thin, roughness);
        const std::string sun = fmt::format(R"({{"type": "sun", "direction": [{}, -1, 0], "intensity": {}}})", slope,
                                            kPi * std::hypot(slope, 1));
        EXPECT_TRUE(
            is_near(through(object, glass, sun).share, vec3(seen_through(object, glass, slope)), thin ? 0.03F : 0.1F))
            << glass << " " << slope;
      }
    }
  }
}

TEST_P(GlassAndLight, FrostedGlassBlursTheEdgeOfAPatchOfSun) {
  // The middle of the floor is 10 cm into the shadow of a board that lies on the glass.
  const std::string objects =
      std::string(kPane) +
      R"(, {"shape": "box", "size": [20, 0.001, 40], "position": [9.9, 2.002, 0], "material": "floor"})";
  EXPECT_LT(through(objects, R"("thin": true)", kSun).share.x, 0.01F);
  // Facets' slopes along one axis pass s with a chance of (1 - s / sqrt(s^2 + alpha^2)) / 2, and turn light by twice
  // it.
  const float slope = 0.1F / 2 / 2;
  EXPECT_NEAR(through(objects, R"("thin": true, "roughness": 0.2)", kSun).share.x,
              0.96F * (1 - slope / std::hypot(slope, 0.04F)) / 2, 0.015F);
}

TEST_P(GlassAndLight, ALampShinesThroughItsShade) {
  folder_.write("shade.obj", caps({{0.3, 0, -kPi / 2, kPi / 2}, {-0.295, 0, -kPi / 2, kPi / 2}}));
  const auto shade = [](const char* kind) {
    return fmt::format(R"({{{}, "position": [0.05, 3, 0.01], "material": "glass"}})", kind);
  };
  const std::string ball = shade(R"("shape": "sphere", "radius": 0.3)");
  for (const char* roughness : {R"("roughness": 0)", R"("roughness": 0.25)"}) {
    for (const auto& [object, thin] :
         {std::pair(ball, "true"), {ball, "false"}, {shade(R"("model": "shade.obj")"), "false"}}) {
      const Light found =
          through(object, fmt::format(R"({}, "thin": {})", roughness, thin), kPoint, R"({"max_bounces": 0})");
      // Clear glass loses nothing: what it reflects inwards comes out later.
      EXPECT_TRUE(is_near(found.share, vec3(1), 0.1F)) << object << roughness << thin;
      EXPECT_LT(found.noise, 0.05F) << object << roughness << thin;
    }
  }
}

TEST_P(GlassAndLight, AWindowThatStaysInstancedPassesTheSameLight) {
  std::string objects = R"({"shape": "sphere", "position": [0, 3, 0], "material": "glass"})";
  // Reflections inside the ball would add a caustic.
  const char* direct = R"({"max_bounces": 0})";
  const vec3 copied = through(objects, R"("thin": true)", kSun, direct).share;
  for (int i = 0; i < 400; ++i)
    objects += fmt::format(R"(, {{"shape": "sphere", "position": [{}, -9, 0], "material": "glass"}})", i);
  EXPECT_TRUE(is_near(copied, vec3(0.96F * 0.96F), 0.03F));
  EXPECT_TRUE(is_near(through(objects, R"("thin": true)", kSun, direct).share, copied, 0.03F));
}

TEST_P(GlassAndLight, StylisedMaterialsAreLitThroughIt) {
  const std::string job = fmt::format(R"({{"lights": [{}], "objects": [{}],
      "materials": {{"glass": {{"type": "pbr", "transmission": 1, "color": [1, 0.5, 0.5]}}}}}})",
                                      kPoint, kSlab);
  const vec3 lit = floor_color(R"({"type": "phong", "specular": 0})", job);
  EXPECT_TRUE(is_near(lit, vec3(1, 0.25F, 0.25F) * 0.9F, 0.08F));
}

TEST_P(GlassAndLight, ABallAndALensKeepTheirCaustics) {
  const double rim = kPi / 3;
  folder_.write("lens.obj", caps({{1, std::sin(rim), -kPi / 2, -rim}, {1, -std::sin(rim), rim, kPi / 2}}));
  const std::string ball = R"({"shape": "sphere", "radius": 0.5, "position": [0, 0.8, 0], "material": "glass"})";
  const std::string lens = R"({"model": "lens.obj", "position": [0, 1.2, 0], "material": "glass"})";
  const char* lamp = R"({"type": "disc", "position": [0, 3, 0], "radius": 0.2, "intensity": 226})";
  const auto over = [](double side) {
    return fmt::format(R"({{"samples": 256, "size": 48, "camera": {{"position": [0, 0.01, 0], "look_at": [0, 0, 0],
        "up": [0, 0, -1], "orthographic": true, "height": {}}}}})",
                       side);
  };
  for (const std::string& glass : {ball, lens}) {
    for (const char* light : {lamp, kPoint}) {
      EXPECT_GT(through(glass, "", light, over(0.05)).share.x, 6) << glass << light;
      // It moves the light and makes none. What it reflects, or throws wide, is a small part of all that the view gets.
      const float kept =
          through(glass, "", light, over(2)).share.x / through(glass, R"("alpha": 0)", light, over(2)).share.x;
      EXPECT_TRUE(kept > 0.85F && kept < 0.99F) << kept << glass << light;
    }
  }
  // Far behind the focus the middle of its shadow is dim, although light along the axis is not bent.
  const std::string high = R"({"shape": "sphere", "radius": 0.1, "position": [0, 2, 0], "material": "glass"})";
  EXPECT_LT(through(high, "", kPoint).share.x, 0.1F);
}

TEST_P(GlassAndLight, AWhiteFurnaceStaysWhiteAroundAndInsideIt) {
  folder_.write("shade.obj", caps({{1, 0, -kPi / 2, kPi / 2}, {-0.98, 0, -kPi / 2, kPi / 2}}));
  for (const char* glass : {R"("shape": "sphere")", R"("shape": "box", "size": 1.5)", R"("model": "shade.obj")"}) {
    const Image image = render(fmt::format(R"({{"environment": {{"color": 1}}, "max_bounces": 64,
        "objects": [{{{}, "material": "glass"}}, {{"shape": "box", "size": 0.8, "material": "matt"}}],
        "materials": {{"glass": {{"type": "pbr", "transmission": 1, "roughness": 0, "color": 1}},
                       "matt": {{"type": "pbr", "specular": 0}}}},
        "camera": {{"position": [1, 2, 3], "look_at": [0, 0, 0], "fov": 20}}}})",
                                           glass));
    EXPECT_TRUE(is_near(mean_color(image), vec3(1), 0.02F)) << glass;
  }
}

TEST_P(GlassAndLight, ItsLayersUseUpNoBounces) {
  std::vector<std::string> slabs(10);
  for (size_t i = 0; i < slabs.size(); ++i) {
    slabs[i] = fmt::format(R"({{"shape": "box", "size": [1, 0.01, 1], "position": [0, {}, 0], "material": "glass"}})",
                           0.04 * static_cast<double>(i + 1));
  }
  const std::string job = fmt::format(R"({{"max_bounces": 0, "objects": [{}],
      "materials": {{"glass": {{"type": "pbr", "transmission": 1, "roughness": 0, "specular": 0}}}}}})",
                                      fmt::join(slabs, ","));
  EXPECT_TRUE(is_near(floor_color(R"({"type": "unlit"})", job), vec3(1)));
}

TEST_P(GlassAndLight, ItAbsorbsByBeersLaw) {
  EXPECT_TRUE(is_near(floor_color(R"({"type": "unlit"})", R"({
      "materials": {"glass": {"type": "pbr", "roughness": 0, "transmission": 1, "specular": 0,
                              "attenuation_color": [0.5, 0.8, 1], "attenuation_distance": 0.1}},
      "objects": [{"shape": "box", "size": 0.2, "position": [0.02, 0.2, 0], "material": "glass"}]})"),
                      vec3(0.25F, 0.64F, 1)));
}

TEST_P(GlassAndLight, ARoughSolidWithTheIndexOfAirIsClear) {
  EXPECT_TRUE(is_near(floor_color(R"({"type": "unlit"})", R"({
      "materials": {"air": {"type": "pbr", "roughness": 1, "transmission": 1, "ior": 1}},
      "objects": [{"shape": "box", "size": 0.2, "position": [0.02, 0.2, 0], "material": "air"}]})"),
                      vec3(1)));
}

TEST_P(GlassAndLight, WaterTintsWhatLiesInItFromOutsideAndInside) {
  const std::string card = R"({"shape": "box", "size": [3, 3, 0.1], "position": [0, 0, -1.5]})";
  const auto from = [&](double z, bool orthographic) {
    return mean_color(
        view_into_water(card, fmt::format(R"("camera": {{"position": [0, 0, {}], "look_at": [0, 0, -1], {}}})", z,
                                          orthographic ? R"("orthographic": true, "height": 1)" : R"("fov": 2)")));
  };
  for (const bool orthographic : {false, true}) {
    EXPECT_TRUE(is_near(from(10, orthographic), after_water(3.45F) * 0.98F));
    EXPECT_TRUE(is_near(from(0.55, orthographic), after_water(2)));
  }
}

TEST_P(GlassAndLight, ClearIceDisplacesTheWaterAroundIt) {
  const Image image = render(R"({"camera": {"position": [0, 0, 10], "look_at": [0, 0, 0], "fov": 1},
      "objects": [{"shape": "box", "size": 4, "material": "water"}, {"shape": "box", "size": 1, "material": "ice"},
                  {"shape": "box", "size": [3, 3, 0.1], "position": [0, 0, -1.05], "material": "card"}],
      "materials": {"card": {"type": "unlit"}, "ice": {"type": "pbr", "transmission": 1, "roughness": 0, "specular": 0},
                    "water": {"type": "pbr", "transmission": 1, "roughness": 0, "specular": 0,
                              "attenuation_color": [0.1, 0.5, 0.9]}}})");
  EXPECT_TRUE(is_near(mean_color(image), after_water(2)));
}

TEST_P(GlassAndLight, LightsReachTheBottomOfAPoolThroughItsWater) {
  const std::string pool = R"({"shape": "box", "size": [40, 2, 40], "material": "glass"})";
  const std::string water = R"("ior": 1.33, "attenuation_color": [0.1, 0.5, 0.9])";
  // The camera is 1 cm above the bottom. Light in water is measured as it would be once it had come out, by ior^2 less.
  const vec3 below = after_water(1.01F) * (0.98F / (1.33F * 1.33F));
  EXPECT_TRUE(is_near(through(pool, water, kSun, R"({"max_bounces": 0})").share, below));
  for (const char* lamp : {R"({"type": "point", "position": [0, 0.5, 0], "intensity": 0.7854})",
                           R"({"type": "disc", "position": [0, 0.5, 0], "radius": 0.05, "intensity": 101})"}) {
    EXPECT_TRUE(is_near(through(pool, water, lamp, R"({"max_bounces": 0})").share, after_water(0.51F))) << lamp;
  }
}

TEST_P(GlassAndLight, APoolsWallCastsTheShorterShadowOfRefractedLight) {
  // The sun is 60 degrees from overhead, and 41 under water. The wall hides it only from a straight ray.
  const std::string pool = R"({"shape": "plane", "size": 60, "position": [0, 1, 0], "material": "glass"},
                              {"shape": "box", "size": [0.1, 1.02, 60], "position": [1.4, 0.51, 0], "material": "floor"})";
  const char* sun = R"({"type": "sun", "direction": [-1.732, -1, 0], "intensity": 6.283})";
  const Light found = through(pool, R"("ior": 1.33)", sun, R"({"max_bounces": 0})");
  EXPECT_TRUE(is_near(found.share, vec3(0.98F * (1 - 1.0F / 32) / (1.33F * 1.33F))));
  EXPECT_LT(found.noise, 0.02F);
}

TEST_P(GlassAndLight, SolidsMayTouchOrOverlap) {
  const std::string tinted = R"("attenuation_color": [0.5, 0.8, 1], "attenuation_distance": 0.02)";
  const auto under = [&](double gap) {
    return fmt::format(R"({}, {{"shape": "box", "size": [40, 0.01, 40], "position": [0, {}, 0], "material": "glass"}})",
                       kSlab, 2.01 + gap);
  };
  const vec3 apart = through(under(0.01), tinted, kPoint).share;
  EXPECT_TRUE(is_near(apart, vec3(0.5F, 0.8F, 1) * 0.852F, 0.02F));
  for (const double gap : {0.0, -0.0002}) {
    const Light found = through(under(gap), tinted, kPoint, R"({"max_bounces": 0})");
    EXPECT_TRUE(is_near(found.share, apart, 0.02F)) << gap;
    EXPECT_LT(found.noise, 0.02F) << gap;
  }
}

TEST_P(GlassAndLight, ATintedSheetOverheadDoesNotPutTheCameraUnderWater) {
  const char* sheet = R"({"shape": "plane", "size": 0.5, "position": [0, 3, 0], "material": "glass"})";
  const char* sun = R"({"type": "sun", "direction": [-1, -1, 0], "intensity": 4.443})";
  EXPECT_TRUE(is_near(through(sheet, R"("attenuation_color": 0.1, "attenuation_distance": 0.01)", sun).share, vec3(1)));
}

TEST_P(GlassAndLight, AConicalShadeThrowsNoSpokes) {
  folder_.write("cone.obj", cone_shade());
  const Light found = through(R"({"model": "cone.obj", "position": [0.25, 1, 0], "material": "glass"})", "", kSun,
                              R"({"max_bounces": 0, "camera": {"position": [0, 0.01, 0], "look_at": [0, 0, 0],
                                  "up": [0, 0, -1], "orthographic": true, "height": 0.2}})");
  EXPECT_TRUE(is_near(found.share, vec3(0.92F), 0.03F));
  EXPECT_LT(found.noise, 0.02F);
}

TEST_P(GlassAndLight, AlphaThinsFrostedGlassOnce) {
  const float whole = through(kPane, R"("thin": true, "roughness": 0.4, "color": 0.3)", kSun).share.x;
  EXPECT_TRUE(is_near(through(kPane, R"("thin": true, "roughness": 0.4, "color": 0.3, "alpha": 0.5)", kSun).share,
                      vec3((1 + whole) / 2), 0.02F));
}

TEST_P(GlassAndLight, FrostedSheetsThatAreFarApartEachSpreadTheLight) {
  // A small frosted skylight in a roof, over a frosted table top.
  std::string objects = R"({"shape": "plane", "size": 0.4, "position": [0, 3, 0], "material": "glass"},
                           {"shape": "plane", "size": 9, "position": [0, 0.5, 0], "material": "glass"})";
  for (const char* place : {"[10.2, 3, 0]", "[-10.2, 3, 0]", "[0, 3, 10.2]", "[0, 3, -10.2]"}) {
    objects +=
        fmt::format(R"(, {{"shape": "box", "size": [20, 0.001, 20], "position": {}, "material": "floor"}})", place);
  }
  const Light found = through(objects, R"("thin": true, "roughness": 0.4)", kSun, R"({"samples": 256, "size": 48})");
  // The skylight fills 0.018 sr, and the two sheets spread the sun over more than 0.3.
  EXPECT_TRUE(found.share.x > 0.005F && found.share.x < 0.06F) << found.share.x;
}

INSTANTIATE_TEST_SUITE_P(, GlassAndLight, testing::Bool(), GlassAndLight::name);

}  // namespace
}  // namespace kiln
