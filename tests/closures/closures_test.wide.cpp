#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <glm/geometric.hpp>

#include "shaders/closures/bent_normals.h"
#include "shaders/closures/thin_film.h"
#include "shaders/scattering/fresnel.h"
#include "tests/closures/shaded.h"
#include "tests/render/chi_square.h"

namespace kiln::KILN_ISA {
namespace {

Value json(std::string_view text) { return Value::parse(text); }

bool takes(const Declaration& node, std::string_view name) {
  return std::ranges::find(node.parameters, name, &Parameter::name) != node.parameters.end();
}

// Those that scatter light where it arrives.
std::vector<const Declaration*> closure_nodes() {
  std::vector<const Declaration*> nodes;
  for (const ShaderNodeType* type : shader_node_types()) {
    if (type->declaration.name == "subsurface_scattering") continue;
    if (type->is_shader && takes(type->declaration, "normal")) nodes.push_back(&type->declaration);
  }
  return nodes;
}

// Each node with each of its choices, rough enough for its density to be integrated; and then the layers.
std::vector<Value> every_closure() {
  std::vector<Value> shaders;
  for (const Declaration* node : closure_nodes()) {
    Value plain = Value::object({{"type", std::string(node->name)}});
    if (takes(*node, "roughness")) plain = plain.with("roughness", 0.6);
    shaders.push_back(plain);
    shaders.push_back(plain.with("normal", glm::vec3(-0.3, 0.1, 0.9)));
    for (const Parameter& parameter : node->parameters) {
      if (parameter.type != Type::kChoice || parameter.name == "bump_correction") continue;
      for (const std::string_view word : choices_of(parameter)) {
        const Value choice{std::string(word)};
        if (choice != json(parameter.fallback)) shaders.push_back(plain.with(std::string(parameter.name), choice));
      }
    }
  }
  for (const char* distribution : {"ggx", "beckmann", "ashikhmin_shirley"}) {
    shaders.push_back(
        json(R"({"type": "glossy", "anisotropy": 0.4, "tangent": [1, 2, 0]})").with("distribution", distribution));
  }
  for (const char* layers : {
           R"({"metallic": 0.5, "specular_tint": [1, 0.5, 0], "anisotropic": 0.7, "tangent": [1, 0, 0]})",
           R"({"coat_weight": 1, "coat_roughness": 0.4, "coat_tint": [1, 0.6, 0.3], "sheen_weight": 1})",
           R"({"transmission_weight": 0.7, "roughness": 0.6, "diffuse_roughness": 1})",
           R"({"transmission_weight": 0.5, "roughness": 0.7, "thin_wall": 1, "subsurface_weight": 0.8})",
           R"({"metallic": 0.3, "transmission_weight": 0.5, "roughness": 0.6, "thin_film_thickness": 400})",
       }) {
    shaders.push_back(json(layers).with("type", "principled"));
  }
  return shaders;
}

void expect_near(const glm::vec3& actual, const glm::vec3& expected, float tolerance) {
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(actual[i], expected[i], tolerance) << "channel " << i;
}

Value sum_of(const Value& first, const Value& second) {
  return Value::object({{"type", "add_shader"}, {"shader", first}, {"shader_2", second}});
}

TEST(Closures, EveryOneIsSampledWithTheDensityThatItReports) {
  ASSERT_GE(closure_nodes().size(), 9);
  for (const Value& shader : every_closure()) {
    for (const ShadingPoint& point : {seen_from(70), seen_from(25, /*backfacing=*/true)}) {
      const Shaded shaded(shader, point);
      const auto draw = [&](const Vec2& random) {
        const Closures::Sample sample = shaded.closures.sample(random);
        return Drawn{sample.direction, sample.valid};
      };
      EXPECT_TRUE(follows_density(draw, [&](const Vec3& light) { return shaded.closures.evaluate(light).density; }))
          << shader.dump() << (any(point.backfacing) ? " from behind" : "");
    }
  }
}

TEST(Closures, EveryOnesSamplesFindAllOfItsLightAndMakeNone) {
  for (const Value& shader : every_closure()) {
    for (const ShadingPoint& point : {seen_from(70), seen_from(25, /*backfacing=*/true)}) {
      SCOPED_TRACE(shader.dump());
      const Shaded shaded(shader, point);
      const glm::vec3 albedo = shaded.sampled_albedo();
      expect_near(albedo, shaded.integrated_albedo(), 0.01F);
      EXPECT_LT(std::max({albedo.x, albedo.y, albedo.z}), 1.01F);
      EXPECT_GT(albedo.x, 0.01F);
    }
  }
}

TEST(Closures, SubsurfaceScatteringReflectsNothingAndSendsItsWalksInwards) {
  for (const char* falloff : {"random_walk", "random_walk_skin", "random_walk_legacy"}) {
    const Shaded shaded(Value::object({{"type", "subsurface_scattering"}, {"falloff", falloff}}), seen_from(70));
    EXPECT_EQ(shaded.integrated_albedo(), glm::vec3(0)) << falloff;
    const glm::vec3 inwards = Shaded::mean(1024, [&](const Vec2& random) {
      const Closures::Sample sample = shaded.closures.sample(random);
      const Mask enters = sample.valid & (sample.direction.z < 0.0F) & ((sample.kinds & kSubsurfaceRay) != 0);
      return Color(select(enters, Float(1.0F), 0.0F));
    });
    EXPECT_EQ(inwards.x, 1) << falloff;
  }
}

TEST(Closures, WhiteOnesVanishInAFurnace) {
  for (const char* text : {
           R"({"type": "diffuse", "color": 1})",
           R"({"type": "glossy", "color": 1})",
           R"({"type": "metallic", "base_color": 1, "edge_tint": 1})",
           R"({"type": "glass"})",
           R"({"type": "glass", "ior": 1})",
           R"({"type": "principled", "base_color": 1})",
           R"({"type": "principled", "base_color": 1, "metallic": 0.5, "diffuse_roughness": 1})",
           R"({"type": "principled", "base_color": 1, "transmission_weight": 1, "ior": 1.33})",
           R"({"type": "principled", "base_color": 1, "transmission_weight": 1, "thin_wall": 1})",
           R"({"type": "principled", "base_color": 1, "coat_weight": 1, "coat_roughness": 0.2, "sheen_weight": 1})",
       }) {
    for (const double roughness : {0.0, 0.3, 0.6, 1.0}) {
      for (const ShadingPoint& point : {seen_from(10), seen_from(70), seen_from(60, /*backfacing=*/true)}) {
        SCOPED_TRACE(testing::Message() << text << " at roughness " << roughness << ", cosine "
                                        << lane_of(point.view).z);
        expect_near(Shaded(json(text).with("roughness", roughness), point).sampled_albedo(), glm::vec3(1), 0.02F);
      }
    }
  }
}

TEST(Closures, EverySampleOfSmoothGlassAndMirrorsKeepsAllOfItsLight) {
  constexpr int kSamples = 1 << 14;
  std::vector<Value> shaders{json(R"({"type": "glossy", "color": 1, "roughness": 0, "distribution": "beckmann"})")};
  for (const double ior : {1.0, 1.0001, 1.001, 1.01, 1.45, 2.4})
    shaders.push_back(json(R"({"type": "glass"})").with("ior", ior));
  for (const Value& shader : shaders) {
    for (const float degrees : {0.0F, 30.0F, 43.6F, 60.0F, 88.0F}) {
      for (const bool backfacing : {false, true}) {
        SCOPED_TRACE(testing::Message() << shader.dump() << " at " << degrees << (backfacing ? " from behind" : ""));
        const Shaded shaded(shader, seen_from(degrees, backfacing));
        Float brightest = 0.0F;
        for (int first = 0; first < kSamples; first += kLanes)
          brightest = max(brightest, shaded.weight(lattice_pair(first, kSamples)).x);
        EXPECT_LT(lane_max(brightest), 1.005F);
        EXPECT_NEAR(shaded.sampled_albedo().x, 1, 1e-3);
        EXPECT_TRUE(all((shaded.closures.sample({0.5F, 0.5F}).kinds & kSingularRay) != 0));
      }
    }
  }
}

TEST(Closures, GlassRefractsBySnellsLawInBothDirections) {
  for (const bool backfacing : {false, true}) {
    const Closures::Sample sample =
        Shaded(json(R"({"type": "glass"})"), seen_from(30, backfacing)).closures.sample({0.5F, 0.3F});
    EXPECT_NEAR(lane_of(sample.direction).z, -std::cos(std::asin(backfacing ? 0.5 * 1.5 : 0.5 / 1.5)), 1e-3);
    EXPECT_TRUE(all(sample.kinds == (kGlossyRay | kSingularRay | kTransmissionRay)));
  }
}

TEST(Closures, AHundredOfThemAddUp) {
  const glm::vec3 light = view_from(-40);
  std::vector<Value> shaders;
  glm::vec3 expected(0);
  for (int i = 0; i < 100; ++i) {
    // Each comes twice, so that half of them merge.
    const int nth = i % 50;
    shaders.push_back(Value::object({{"type", nth % 2 == 0 ? "glossy" : "diffuse"}, {"roughness", 0.3 + 0.01 * nth}}));
    expected += lane_of(Shaded(shaders.back(), seen_from(30)).closures.evaluate(light).value);
  }
  for (size_t i = 0; i + 1 < shaders.size(); i += 2) shaders.push_back(sum_of(shaders[i], shaders[i + 1]));
  expect_near(lane_of(Shaded(shaders.back(), seen_from(30)).closures.evaluate(light).value), expected, 1e-3F);
}

TEST(Closures, MaterialsThatShareABatchLookAsTheyDoAlone) {
  const std::vector<Value> shaders = every_closure();
  Closures closures;
  for (size_t first = 0; first < shaders.size(); ++first) {
    const auto shader_in = [&](int lane) { return shaders[(first + static_cast<size_t>(lane) * 7) % shaders.size()]; };
    const ShadingPoint point = seen_from(40);
    closures.begin(point, {});
    for (int lane = 0; lane + 1 < kLanes; ++lane) {
      ShadingPoint own = point;
      own.lanes = Int::lane_index() == lane;
      own.normal = select(own.lanes, own.normal, Vec3(NAN));
      own.view = select(own.lanes, own.view, Vec3(NAN));
      CompiledShader(shader_in(lane)).program.run(own, &closures);
    }
    closures.finish();
    EXPECT_EQ(count(closures.lanes()), kLanes - 1);
    for (int lane = 0; lane + 1 < kLanes; ++lane) {
      SCOPED_TRACE(shader_in(lane).dump());
      const Shaded alone(shader_in(lane), point);
      for (const glm::vec3& light : {view_from(-30), view_from(-160)}) {
        expect_near(lane_of(closures.evaluate(light).value, lane), lane_of(alone.closures.evaluate(light).value),
                    1e-3F);
        EXPECT_NEAR(closures.evaluate(light).density.lanes()[lane], alone.closures.evaluate(light).density.lanes()[0],
                    1e-3);
      }
    }
  }
}

RC_GTEST_PROP(Closures, AnyInputsGiveFiniteLight, ()) {
  const Declaration* node = *rc::gen::elementOf(closure_nodes());
  const auto number = [] { return *rc::gen::element(0.0, 1.0, 0.5, -1.0, 1e-6, 1e-3, 0.9999, 1.5, 300.0, 1e9, -1e9); };
  Value shader = Value::object({{"type", std::string(node->name)}});
  for (const Parameter& parameter : node->parameters) {
    if (*rc::gen::inRange(0, 3) == 0) continue;
    const std::string name(parameter.name);
    if (parameter.type == Type::kNumberMap) shader = shader.with(name, number());
    if (parameter.type == Type::kVectorMap) shader = shader.with(name, glm::vec3{number(), number(), number()});
    if (parameter.type == Type::kColorMap) shader = shader.with(name, abs(glm::vec3{number(), number(), number()}));
    if (parameter.type == Type::kChoice)
      shader = shader.with(name, std::string(*rc::gen::elementOf(choices_of(parameter))));
  }
  RC_LOG() << shader.dump();
  const Shaded shaded(shader, seen_from(*rc::gen::element(0.0F, 45.0F, 89.0F, 89.9999F), *rc::gen::arbitrary<bool>()));
  for (int first = 0; first < 256; first += kLanes) {
    const Vec2 random = lattice_pair(first, 256);
    const Closures::Scatter lit = shaded.closures.evaluate(cap_direction(sample_disc(random), 2.0F));
    for (const Color& color : {shaded.weight(random), lit.value, Color(lit.density), shaded.closures.albedo()}) {
      RC_ASSERT(all(is_finite(average(color)) & (min_component(color) >= 0.0F)));
    }
  }
}

TEST(Closures, CausticsCanBeLeftOut) {
  const Closures::Options no_reflection{.no_reflective_caustics = Mask::every(true)};
  const Closures::Options no_refraction{.no_refractive_caustics = Mask::every(true)};
  EXPECT_FALSE(any(Shaded(json(R"({"type": "glossy"})"), seen_from(0), no_reflection).closures.lanes()));
  EXPECT_FALSE(any(Shaded(json(R"({"type": "refraction"})"), seen_from(0), no_refraction).closures.lanes()));
  const Value glass = json(R"({"type": "glass"})");
  expect_near(Shaded(glass, seen_from(0), no_reflection).sampled_albedo(), glm::vec3(0.96F), 1e-3F);
  expect_near(Shaded(glass, seen_from(0), no_refraction).sampled_albedo(), glm::vec3(0.04F), 1e-3F);
  // The layers that are left out take nothing from the paint.
  expect_near(
      Shaded(json(R"({"type": "principled", "coat_weight": 1})"), seen_from(60), no_reflection).sampled_albedo(),
      glm::vec3(0.8F), 1e-3F);
}

TEST(Closures, FilterGlossyRoughensAMirror) {
  const Value mirror = json(R"({"type": "glossy", "distribution": "ggx", "roughness": 0})");
  const Shaded blurred(mirror, seen_from(30), {.least_alpha = 0.25F});
  expect_near(lane_of(blurred.closures.evaluate(view_from(-10)).value),
              lane_of(Shaded(mirror.with("roughness", 0.5), seen_from(30)).closures.evaluate(view_from(-10)).value),
              1e-5F);
  EXPECT_TRUE(all(blurred.closures.sample({0.5F, 0.5F}).kinds == (kGlossyRay | kReflectionRay)));
}

TEST(Closures, ALightThatIsHiddenFromOneKindStillCountsItsDensity) {
  const Value diffuse = json(R"({"type": "diffuse"})");
  const Shaded both(sum_of(diffuse, json(R"({"type": "glossy"})")), seen_from(30));
  const Closures::Scatter hidden = both.closures.evaluate(view_from(-30), kGlossyRay);
  expect_near(lane_of(hidden.value), glm::vec3(0.8F * view_from(-30).z / kPi), 1e-6F);
  EXPECT_TRUE(all(hidden.density == both.closures.evaluate(view_from(-30)).density));
}

TEST(Principled, AlphaMakesHolesAndTheCoatDimsTheGlow) {
  const Shaded shaded(json(R"({"type": "principled", "base_color": 1, "alpha": 0.25, "emission_strength": 8,
                               "coat_weight": 1, "coat_roughness": 0, "coat_tint": [1, 0.5, 0]})"),
                      seen_from(0));
  expect_near(shaded.transparency, glm::vec3(0.75F), 1e-6F);
  expect_near(shaded.emission, glm::vec3(2, 1, 0) * 0.96F, 2e-3F);
  EXPECT_NEAR(shaded.sampled_albedo().x, 0.25, 2e-3);
}

TEST(Principled, AClearThinWallIsTransparentToAllButTheCamera) {
  const Value pane =
      json(R"({"type": "principled", "base_color": 1, "thin_wall": 1, "transmission_weight": 1, "roughness": 0})");
  ShadingPoint point = seen_from(0);
  expect_near(Shaded(pane, point).transparency, glm::vec3(0), 0);
  point.ray.kinds = kDiffuseRay;
  const Shaded shaded(pane, point);
  expect_near(shaded.transparency, glm::vec3(0.96F / 1.04F), 1e-4F);
  expect_near(shaded.sampled_albedo(), glm::vec3(0.08F / 1.04F), 1e-3F);
}

TEST(BentNormals, AMirrorsNormalIsTurnedJustEnoughToReflectAboveTheFace) {
  const ShadingPoint point = seen_from(70);
  for (const glm::vec3& lean : {glm::vec3(-0.6, 0, 0.8), glm::vec3(1, 0.7, 0.05), glm::vec3(0, -1, 0.1)}) {
    const Vec3 turned = valid_specular_normal(point, glm::normalize(lean), BumpCorrection::kConty);
    EXPECT_NEAR(lane_of(reflect(point.view, turned)).z, 0.01, 1e-5);
    EXPECT_NEAR(lane_of(turned).x * lean.y, lane_of(turned).y * lean.x, 1e-5);
  }
}

TEST(BentNormals, BumpsShadowLightFromBehindAsTheyDoLightFromInFront) {
  const glm::vec3 light = view_from(80);
  const glm::vec3 normal = view_from(30);
  for (const char* correction : {"chiang", "conty"}) {
    const Value bumpy = Value::object({{"color", 1}, {"normal", normal}, {"bump_correction", correction}});
    const glm::vec3 reflected =
        lane_of(Shaded(bumpy.with("type", "diffuse"), seen_from(0)).closures.evaluate(light).value);
    EXPECT_LT(reflected.x, 0.9F * dot(normal, light) / kPi);
    EXPECT_GT(reflected.x, 0.01F);
    expect_near(lane_of(Shaded(bumpy.with("type", "translucent"), seen_from(0)).closures.evaluate(-light).value),
                reflected, 1e-5F);
  }
}

TEST(WaveOptics, WithoutAFilmItIsFresnelsEquations) {
  for (const float cosine : {1.0F, 0.7F, 0.2F}) {
    for (const float ior : {1.5F, 0.8F}) {
      EXPECT_NEAR(lane_of(film_reflectance({Color(ior), Color(0.0F)}, {}, cosine)).y,
                  dielectric_reflectance(cosine, ior).lanes()[0], 1e-5);
    }
  }
  // Head-on, a metal reflects ((n - 1)^2 + k^2) / ((n + 1)^2 + k^2).
  EXPECT_NEAR(lane_of(film_reflectance({Color(2.0F), Color(3.0F)}, {}, 1.0F)).x, 10.0 / 18, 1e-5);
}

TEST(WaveOptics, AQuarterWaveCoatingCancelsItsOwnColour) {
  const float ior = std::sqrt(1.5F);
  EXPECT_LT(lane_of(film_reflectance(1.5F, Color(0.04F), {540 / 4.0F / ior, ior}, 1.0F)).y, 1e-3);
  EXPECT_NEAR(lane_of(film_reflectance(1.5F, Color(0.04F), {540 / 2.0F / ior, ior}, 1.0F)).y, 0.04, 2e-3);
}

}  // namespace
}  // namespace kiln::KILN_ISA
