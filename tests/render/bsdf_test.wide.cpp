#include "shaders/scattering/bsdf.h"

#include <algorithm>

#include "render/integrator/sampler.h"
#include "tests/render/chi_square.h"
#include "tests/render/reference_brdf.h"

namespace kiln::KILN_ISA {
namespace {

constexpr glm::vec3 kOrange(0.9F, 0.5F, 0.1F);

glm::vec3 view_at(float degrees) {
  const float angle = degrees * kPi / 180;
  return {0.8F * std::sin(angle), 0.6F * std::sin(angle), std::cos(angle)};
}

glm::vec3 first_lane(const Vec3& v) { return {v.x.lanes()[0], v.y.lanes()[0], v.z.lanes()[0]}; }

Lobes core(const glm::vec3& color, float metallic, float roughness) {
  return {.color = color, .metallic = metallic, .roughness = roughness};
}

Lobes layered(Lobes lobes, Lobes::Feature feature, const Layers& layers) {
  lobes.features = feature;
  lobes.layers = layers;
  return lobes;
}

Lobes glass(float roughness, float relative_ior) {
  return layered(core(glm::vec3(1), 0, roughness), Lobes::kTransmission,
                 {.transmission = 1.0F, .relative_ior = relative_ior});
}

std::vector<std::pair<const char*, Lobes>> every_kind() {
  const Lobes paint = core(kOrange, 0, 0.5F);
  const Lobes metal = core(kOrange, 1, 0.4F);
  return {
      {"paint", paint},
      {"metal", metal},
      {"matt metal", core(kOrange, 1, 1)},
      {"half metal", core(kOrange, 0.5F, 0.3F)},
      {"specular", layered(paint, Lobes::kSpecular, {.specular_f0 = glm::vec3(0.3, 0.1, 0), .specular = 0.7F})},
      {"thin glass", glass(0.5F, 1)},
      {"entering glass", glass(0.6F, 1.5F)},
      {"leaving glass", glass(0.6F, 1 / 1.5F)},
      {"brushed", layered(metal, Lobes::kAnisotropy, {.anisotropy = 0.8F, .anisotropy_direction = glm::vec3(1, 2, 0)})},
      {"coated",
       layered(paint, Lobes::kCoat, {.coat = 1.0F, .coat_roughness = 0.35F, .coat_normal = glm::vec3(0.28, 0, 0.96)})},
      {"sheen", layered(paint, Lobes::kSheen, {.sheen = glm::vec3(1, 0.5, 1), .sheen_roughness = 0.6F})},
      {"leaf", layered(paint, Lobes::kDiffuseTransmission,
                       {.diffuse_transmission = 0.6F, .diffuse_transmission_color = glm::vec3(0.3, 0.9, 0.1)})},
      {"film", layered(metal, Lobes::kFilm, {.film = 1.0F, .film_thickness = 350.0F})},
  };
}

// As a path would find it: the mean weight of the BSDF's own samples.
glm::vec3 sampled_albedo(const Lobes& lobes, const glm::vec3& view) {
  constexpr int kSamples = 1 << 14;
  const Bsdf bsdf(lobes, view);
  Color sum(0.0F);
  for (int first = 0; first < kSamples; first += kLanes) {
    const Bsdf::Sample sample = bsdf.sample(Sampler(1U, Uint::lane_index() + first).pair(0));
    const Bsdf::Scatter scatter = bsdf.evaluate(sample.direction);
    sum += select(sample.valid & (scatter.density > 0.0F), scatter.value / scatter.density, Color(0.0F));
  }
  return glm::vec3(lane_sum(sum.x), lane_sum(sum.y), lane_sum(sum.z)) / static_cast<float>(kSamples);
}

// From evaluate() alone, with evenly spread directions.
glm::vec3 integrated_albedo(const Lobes& lobes, const glm::vec3& view) {
  constexpr int kSamples = 1 << 18;
  const Bsdf bsdf(lobes, view);
  Color sum(0.0F);
  for (int first = 0; first < kSamples; first += kLanes) {
    sum += bsdf.evaluate(cap_direction(sample_disc(Sampler(2U, Uint::lane_index() + first).pair(0)), 2.0F)).value;
  }
  return glm::vec3(lane_sum(sum.x), lane_sum(sum.y), lane_sum(sum.z)) * (4 * kPi / kSamples);
}

void expect_within(const glm::vec3& actual, const glm::vec3& expected, float share) {
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(actual[i], expected[i], share * expected[i]) << "channel " << i;
}

TEST(Bsdf, IsTheSpecificationsFormula) {
  for (const float metallic : {0.0F, 0.3F, 1.0F}) {
    for (const float roughness : {0.1F, 0.5F, 1.0F}) {
      const Lobes lobes = core(kOrange, metallic, roughness);
      for (const float degrees : {0.0F, 50.0F, 85.0F}) {
        const glm::vec3 light = view_at(-0.9F * degrees - 3);
        expect_within(first_lane(Bsdf(lobes, view_at(degrees)).evaluate(light).value),
                      ReferenceBrdf{kOrange, metallic, roughness}.times_cosine(view_at(degrees), light), 1e-3F);
      }
    }
  }
}

TEST(Bsdf, FurnaceMatchesAQuadratureOfTheSpecification) {
  for (const float metallic : {0.0F, 1.0F}) {
    for (const float roughness : {0.25F, 0.6F, 1.0F}) {
      for (const float degrees : {10.0F, 75.0F}) {
        SCOPED_TRACE(testing::Message() << metallic << " metal, " << roughness << " rough, at " << degrees);
        expect_within(sampled_albedo(core(kOrange, metallic, roughness), view_at(degrees)),
                      ReferenceBrdf{kOrange, metallic, roughness}.albedo(view_at(degrees)), 0.01F);
      }
    }
  }
}

TEST(Bsdf, EveryLobeIsSampledWithTheDensityThatItReports) {
  for (const auto& [name, lobes] : every_kind()) {
    for (const float degrees : {20.0F, 70.0F}) {
      const Bsdf bsdf(lobes, view_at(degrees));
      const auto draw = [&](const Vec2& random) {
        const Bsdf::Sample sample = bsdf.sample(random);
        return Drawn{sample.direction, sample.valid};
      };
      EXPECT_TRUE(follows_density(draw, [&](const Vec3& light) { return bsdf.evaluate(light).density; }))
          << name << " at " << degrees;
    }
  }
}

TEST(Bsdf, EveryLobesSamplesFindAllOfItsLightAndMakeNone) {
  for (const auto& [name, lobes] : every_kind()) {
    for (const float degrees : {20.0F, 70.0F}) {
      SCOPED_TRACE(testing::Message() << name << " at " << degrees);
      const glm::vec3 albedo = sampled_albedo(lobes, view_at(degrees));
      expect_within(albedo, integrated_albedo(lobes, view_at(degrees)), 0.01F);
      EXPECT_LT(std::max({albedo.x, albedo.y, albedo.z}), 1.01F);
    }
  }
}

TEST(Bsdf, PolishedMetalAndGlassLoseNothing) {
  for (const float degrees : {0.0F, 30.0F, 60.0F, 85.0F}) {
    SCOPED_TRACE(degrees);
    for (const Lobes& lobes : {core(glm::vec3(1), 1, 0), glass(0, 1), glass(0, 1.5F), glass(0, 1 / 1.5F)}) {
      expect_within(sampled_albedo(lobes, view_at(degrees)), glm::vec3(1), 0.01F);
    }
  }
}

TEST(Bsdf, GlassRefractsBySnellsLaw) {
  const Lobes lobes = glass(0, 1.5F);
  const glm::vec3 refracted = first_lane(Bsdf(lobes, view_at(45)).sample({0.5F, 0.5F}).direction);
  EXPECT_NEAR(refracted.z, -std::cos(std::asin(std::sin(kPi / 4) / 1.5F)), 1e-3);
}

TEST(Bsdf, ANormalThatFacesAwayStillGivesFiniteLight) {
  Lobes lobes = core(kOrange, 0.5F, 0.2F);
  lobes.normal = glm::vec3(0.6F, 0, 0.8F);
  const glm::vec3 albedo = sampled_albedo(lobes, glm::vec3(-0.96F, 0, 0.28F));
  EXPECT_GT(albedo.x, 0.3F);
  EXPECT_LT(albedo.x, 1.5F);
}

TEST(Sheen, WhiteSheenOverBlackReflectsItsTabledAlbedo) {
  Lobes lobes = layered(core(glm::vec3(0), 0, 1), Lobes::kSheen,
                        {.specular = 0.0F, .sheen = glm::vec3(1), .sheen_roughness = 0.5F});
  lobes.features |= Lobes::kSpecular;
  const float tabled = sheen_albedo(0.5F, view_at(60).z).lanes()[0];
  EXPECT_NEAR(integrated_albedo(lobes, view_at(60)).x, tabled, 0.02 * tabled);
}

TEST(ThinFilm, AQuarterWaveCoatingCancelsItsOwnColour) {
  // A film of index sqrt(1.5), a quarter of green's 540 nm thick, is the ideal anti-reflection coating for glass.
  const float ior = std::sqrt(1.5F);
  EXPECT_LT(first_lane(thin_film_reflectance(Color(0.04F), ior, 540 / 4.0F / ior, 1.0F)).y, 1e-3);
  // At half a wave it might as well not be there.
  EXPECT_NEAR(first_lane(thin_film_reflectance(Color(0.04F), ior, 540 / 2.0F / ior, 1.0F)).y, 0.04, 2e-3);
}

}  // namespace
}  // namespace kiln::KILN_ISA
