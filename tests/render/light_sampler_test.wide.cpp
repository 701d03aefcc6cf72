#include <glm/geometric.hpp>

#include "core/check.h"
#include "render/lights/irradiance.h"
#include "render/lights/patch_distributions.h"
#include "render/world.h"
#include "scene/scene_blob.h"
#include "tests/render/chi_square.h"
#include "tests/render/test_sky.h"
#include "tests/support/memory_blobs.h"

namespace kiln::KILN_ISA {
namespace {

class LightSampling : public testing::Test {
 protected:
  void add_sky() {
    scene_.environment = {.map = blobs_.put(test_sky({128, 64}, 30)), .color = glm::vec3(1), .rotation = 1};
  }

  void add_lamp(LightType type, const glm::vec3& position) {
    const glm::vec3 towards = -glm::normalize(position);
    const glm::vec3 across = glm::normalize(glm::cross(towards, glm::vec3(1, 2, 3)));
    const glm::vec3 tilted = glm::normalize(towards + 0.3F * glm::cross(towards, across));
    scene_.lights.push_back({.type = type,
                             .emission = glm::vec3(4),
                             .position = position,
                             .direction = tilted,
                             .half_width = 0.7F * across,
                             .half_height = 0.4F * glm::cross(tilted, across)});
  }

  // A fan of triangles of different sizes above the receiver.
  void add_emissive_fan() {
    Mesh fan{.positions = {{0.1F, 0.2F, 1}}};
    for (uint32_t i = 0; i <= 60; ++i) {
      const float angle = 0.0015F * static_cast<float>(i * i);
      fan.positions.emplace_back(std::cos(angle), 1.5F * std::sin(angle), 0.8F);
      if (i > 0) fan.triangles.emplace_back(0, i, i + 1);
    }
    scene_.meshes = {blobs_.put(encode_mesh(fan))};
    scene_.instances = {{}};
    scene_.materials = {check_variant(material_family, Value::parse(R"({"type": "pbr", "emission": 2})"))};
  }

  // The density is recovered from the weight that a BSDF sample gets, which is the number that has to be right.
  testing::AssertionResult samples_follow_their_density() {
    const World world(scene_, {}, blobs_);
    const LightSampler& sampler = world.light_sampler();
    const auto clusters = static_cast<int>(world.light_tables().clusters.size());
    const Receiver receiver{Vec3(0.0F), glm::vec3(0, 0.6F, 0.8F), 3};
    GuidingCache guiding;
    for (int cluster = 0; cluster < clusters; ++cluster) guiding.cells[3].weights[cluster] = 80 + 35 * (cluster % 6);
    const Mask every = Mask::every(true);
    const LightSampler::Weights weights = sampler.weigh(receiver, {guiding, receiver.cell}, clusters);

    const auto draw = [&](const Vec2& random) {
      const LightSample sample = sampler.sample(sampler.choose(weights, random, 0.0F, every), receiver.position);
      return Drawn{sample.direction, (sample.density > 0.0F) & (sample.radiance.x > 0.0F)};
    };
    const auto density = [&](const Vec3& direction) {
      constexpr float kBsdfDensity = 0.01F;
      const LightSampler::Finder weighed{receiver, weights.total, guiding, direction, kBsdfDensity};
      const LightSampler::Finder whole{receiver, weights.total, guiding, direction, kInfinity};
      const auto recover = [](Float all, Float part) {
        return select(all > 0.0F, kBsdfDensity * (all / part - 1.0F), 0.0F);
      };
      const auto cast = world.caster().intersect({receiver.position, direction}, every, RayCaster::Kind::kScattered);
      const SurfaceReader reader(world.geometry(), cast.hit);
      return recover(sampler.found_in_sky(whole, every).x, sampler.found_in_sky(weighed, every).x) +
             recover(sampler.found_on_lamps(whole, kInfinity, every).x,
                     sampler.found_on_lamps(weighed, kInfinity, every).x) +
             recover(1.0F, sampler.weight_on_triangle(weighed, cast.hit, reader, cast.distance, cast.found));
    };
    return follows_density(draw, density);
  }

  MemoryBlobs blobs_;
  Scene scene_;
};

TEST_F(LightSampling, AConstantSkyFollowsItsDensity) {
  scene_.environment.color = glm::vec3(1);
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, ATurnedMapFollowsItsDensity) {
  add_sky();
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, SunsFollowTheirDensity) {
  scene_.lights = {{.type = LightType::kSun, .direction = {0.6F, 0, -0.8F}, .angle = 0.5F},
                   {.type = LightType::kSun, .emission = glm::vec3(3), .direction = {0, -1, 0}, .angle = 0.3F}};
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, ARectangleFollowsItsDensity) {
  add_lamp(LightType::kRectangle, {0.3F, 0.5F, 0.6F});
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, ADiscFollowsItsDensity) {
  add_lamp(LightType::kDisc, {-0.5F, 0.5F, 0.6F});
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, ARectangleFollowsItsDensityBySolidAngle) {
  add_lamp(LightType::kRectangle, {0.2F, 0.1F, 0.3F});
  scene_.lights[0].sampled_by_solid_angle = true;
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, NarrowedAreaLightsFollowTheirDensity) {
  for (const LightType type : {LightType::kRectangle, LightType::kDisc}) {
    scene_.lights.clear();
    add_lamp(type, {0.3F, 0.5F, 0.3F});
    scene_.lights[0].spread = 0.5F;
    scene_.lights[0].sampled_by_solid_angle = type == LightType::kRectangle;
    EXPECT_TRUE(samples_follow_their_density());
  }
}

TEST_F(LightSampling, SpheresFollowTheirDensityFromOutsideAndInside) {
  for (const float radius : {0.5F, 2.0F}) {
    for (const bool soft : {false, true}) {
      scene_.lights = {{.position = {0.3F, 0.5F, 0.6F}, .radius = radius, .soft_falloff = soft}};
      EXPECT_TRUE(samples_follow_their_density()) << radius << (soft ? ", soft" : "");
    }
  }
}

TEST_F(LightSampling, ATurnedSkyGraphAndItsSunFollowTheirDensity) {
  scene_.materials = {check_variant(material_family, Value::parse(R"({"type": "graph", "surface": {
    "type": "sky_texture", "sun_size": 0.8, "sun_elevation": 0.6, "sun_rotation": 2, "sun_intensity": 0.2}})"))};
  scene_.environment = {.color = glm::vec3(0.1F), .rotation = 1, .options = {.material = 0}};
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, EmissiveTrianglesFollowTheirDensity) {
  add_emissive_fan();
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, EmissiveInstancesFollowTheirDensity) {
  add_emissive_fan();
  // Its spare vertices make it too large to copy.
  Mesh fan = decode_mesh(*blobs_.get(scene_.meshes[0]));
  fan.positions.resize(2'400'000);
  scene_.meshes = {blobs_.put(encode_mesh(fan))};
  scene_.instances = {{},
                      {.transform = {{0, 0, 2}, {0, 1, 0}, {1, 0, 0}, {1, 0, -2}}},
                      {.transform = {{0, 0, -1}, {0, 0.5F, 0}, {-1, 0, 0}, {-1, 0, -1}}}};
  ASSERT_EQ(World(scene_, {}, blobs_).light_tables().instances.size(), 3U);
  EXPECT_TRUE(samples_follow_their_density());
}

TEST_F(LightSampling, AllKindsTogetherFollowTheirDensity) {
  add_sky();
  add_emissive_fan();
  add_lamp(LightType::kRectangle, {0.2F, 1.5F, 0.3F});
  add_lamp(LightType::kDisc, {-1.5F, 0, 0.5F});
  EXPECT_TRUE(samples_follow_their_density());
}

TEST(QuarterDistribution, SendsEachQuarterItsChance) {
  const QuarterDistribution distribution({{0.1F, 0.15F, 0.6F}, 1.0F});
  for (const auto [random, place, density] :
       {std::array{0.05F, 0.125F, 0.4F}, {0.125F, 0.375F, 0.2F}, {0.24F, 0.55F, 1.8F}, {0.9F, 0.9375F, 1.6F}}) {
    EXPECT_NEAR(lane_max(distribution.place(random)), place, 1e-5F);
    EXPECT_NEAR(lane_max(distribution.density(place)), density, 1e-5F);
  }
}

// The largest relative error over a spread of normals. Brute force takes `finer` steps along each texel.
float irradiance_error(Size size, float sun, int finer) {
  MemoryBlobs blobs;
  const Hash name = blobs.put(test_sky(size, sun));
  const Size grid{512, 256};
  const IrradianceMap prefiltered(
      prefilter_environment({Value::object({{"map", name.hex()}}), grid, Rect::of(grid), {}, blobs}));
  const EnvironmentMap environment({.color = glm::vec3(1)}, Bitmap(blobs.get(name)));

  constexpr int kNormals = 256;

  std::vector<Vec3> normals;
  for (int first = 0; first < kNormals; first += kLanes)
    normals.push_back(cap_direction(sample_disc(random_pair(first)), 2.0F));
  std::vector<Color> sums(normals.size(), Color(0.0F));
  for (int y = 0; y < size.height * finer; ++y) {
    const double polar = (y + 0.5) * std::numbers::pi / (size.height * finer);
    const auto cell = static_cast<float>(std::sin(polar) * 2 * std::pow(std::numbers::pi / finer, 2) / size.area());
    std::vector<Color> row(normals.size(), Color(0.0F));
    for (int x = 0; x < size.width * finer; ++x) {
      const double longitude = ((x + 0.5) / (size.width * finer) - 0.5) * 2 * std::numbers::pi;
      const Vec3 direction =
          glm::vec3(std::sin(polar) * std::cos(longitude), std::cos(polar), std::sin(polar) * std::sin(longitude));
      const Color light = environment.radiance(direction) * cell;
      for (size_t i = 0; i < normals.size(); ++i) row[i] = fma(light, max(dot(normals[i], direction), 0.0F), row[i]);
    }
    for (size_t i = 0; i < normals.size(); ++i) sums[i] += row[i];
  }
  float worst = 0;
  for (size_t i = 0; i < normals.size(); ++i) {
    const Color error = abs(prefiltered.irradiance(normals[i]) - sums[i]);
    worst = std::max(worst, lane_max(max(error.x / sums[i].x, max(error.y / sums[i].y, error.z / sums[i].z))));
  }
  return worst;
}

TEST(IrradianceMap, IsWithinOnePercentOfBruteForceWithTheSunInTheMap) {
  EXPECT_LT(irradiance_error({256, 128}, 20'000, 6), 0.01F);
  EXPECT_LT(irradiance_error({1024, 512}, 100'000, 2), 0.01F);
}

}  // namespace
}  // namespace kiln::KILN_ISA
