#include "render/guiding/pilot_pass.h"

#include <tbb/task_arena.h>

#include <glm/geometric.hpp>
#include <random>

#include "job/job.h"
#include "render/guiding/path_guide.h"
#include "render/integrator/path_tracer.h"
#include "scene/scene_blob.h"
#include "tests/render/chi_square.h"
#include "tests/render/colors.h"
#include "tests/support/memory_blobs.h"
#include "tests/support/scratch_folder.h"

namespace kiln::KILN_ISA {
namespace {

using glm::vec3;

class PilotPass : public testing::Test {
 protected:
  // With no guiding yet.
  RenderContext context_of(const std::string& job, Size size) {
    const Job loaded = load_job({folder_.write("job.json", job)}, blobs_);
    Scene scene = decode_scene(*blobs_.get(Hash::from_hex(loaded.settings["frames"].items()[0]["scene"].text())));
    const Camera camera = scene.camera;
    return {.world = std::make_shared<World>(std::move(scene), std::span<const Image>(), blobs_),
            .viewer = {camera, size},
            .max_bounces = 4,
            .filter = filter_offsets("box")};
  }

  // All its light comes from a small patch of the ceiling, at (1, 1.5, -1).
  RenderContext uplit_room() {
    return context_of(R"({"kind": "render", "environment": {"color": 0},
        "objects": [{"shape": "box", "size": [4, 3, 4], "position": [0, 0, 0], "material": "wall"}],
        "materials": {"wall": {"type": "pbr", "color": 0.5}},
        "lights": [{"type": "disc", "position": [1, 1.4, -1], "direction": [0, 1, 0], "radius": 0.1, "intensity": 500}],
        "camera": {"position": [0, 0, 1.5], "look_at": [0, -1, -1], "fov": 50}})",
                      {160, 96});
  }

  static Image trace(RenderContext context, uint32_t seed, int samples = 32) {
    context.seed = seed;
    return trace_region(context, Rect::of(context.viewer.frame), samples, [] {});
  }

  static double noise(const RenderContext& context) {
    const Image one = trace(context, 1);
    const Image other = trace(context, 2);
    double sum = 0;
    for (int y = 0; y < context.viewer.frame.height; ++y) {
      for (int x = 0; x < context.viewer.frame.width; ++x) sum += std::pow(one.at(1, x, y) - other.at(1, x, y), 2);
    }
    return sum;
  }

  ScratchFolder folder_;
  MemoryBlobs blobs_;
};

TEST(PathGuide, AimsWithItsDensity) {
  const std::vector<GuidingTarget> spots{
      {{0, 1, 2}, 0.5F, 8}, {{0.5F, 1, 2}, 0.7F, 4}, {{0, 0, 0.1F}, 1, 9}, {{-2, 0, 1}, 1, 5}};
  const PathGuide guide(spots, {GuidingCache(), 0}, {Vec3(0.0F), vec3(0, 0, 1), 0}, 1.0F);
  ASSERT_LT(lane_max(guide.unguided_chance()), 0.6F);
  EXPECT_TRUE(follows_density(
      [&](const Vec2& random) { return Drawn{guide.aim(random).direction, random.x >= guide.unguided_chance()}; },
      [&](const Vec3& direction) { return guide.density(direction); }));
}

TEST_F(PilotPass, NoGuidingHoweverBadChangesTheBrightness) {
  RenderContext context = context_of(R"({"kind": "render", "environment": {"color": 0},
      "objects": [{"shape": "box", "size": [2, 3, 4], "position": [0, 0, 0], "material": "wall"}],
      "materials": {"wall": {"type": "pbr", "specular": 0, "color": [0.7, 0.4, 0.1], "emission": 1}},
      "camera": {"position": [0, 0, 1], "look_at": [1, 1, 0], "fov": 100}})",
                                     {48, 48});
  const vec3 albedo(0.7F, 0.4F, 0.1F);
  const vec3 series = (1.0F - glm::pow(albedo, vec3(context.max_bounces + 2))) / (1.0F - albedo);
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](float low, float high) { return std::uniform_real_distribution(low, high)(random); };
    for (GuidingCache::Cell& cell : context.guiding.cells) {
      for (uint8_t& weight : cell.weights) weight = static_cast<uint8_t>(between(30, 255));
      cell.light_copies = static_cast<uint16_t>(between(1, GuidingCache::kMostCopies));
      cell.bsdf_copies = static_cast<uint16_t>(between(1, GuidingCache::kMostCopies));
      cell.survival = between(0, 10);
    }
    for (int more = 0; more < 2; ++more) {
      context.guiding.guiding_targets.push_back(
          {{between(-1, 1), between(-2, 2), between(-2, 2)}, between(0.01F, 1), between(1, 50)});
    }
    context.guiding.darkest_that_matters = between(0.1F, 5);
    EXPECT_TRUE(is_near(mean_color(trace(context, seed, 40)), series, 0.005F)) << seed;
  }
}

TEST_F(PilotPass, GuidingFindsALitPatchAndRemovesMostOfItsNoise) {
  const RenderContext plain = uplit_room();
  RenderContext guided = plain;
  run_pilot_pass(guided, 32);
  ASSERT_FALSE(guided.guiding.guiding_targets.empty());
  EXPECT_LT(glm::distance(guided.guiding.guiding_targets[0].centre, vec3(1, 1.5F, -1)), 0.2F);

  guided.guiding.cells = plain.guiding.cells;
  EXPECT_LT(noise(guided), noise(plain) / 5);
  EXPECT_TRUE(is_near(mean_color(trace(guided, 1)), mean_color(trace(plain, 1)), 0.03F));
}

TEST_F(PilotPass, OnlyAFrameOfManySamplesSplitsItsRays) {
  const auto splits = [&](int samples) {
    RenderContext context = uplit_room();
    run_pilot_pass(context, pilot_epoch(0, samples, false).samples);
    return std::ranges::max(context.guiding.cells, {}, &GuidingCache::Cell::bsdf_copies).bsdf_copies > 1;
  };
  EXPECT_TRUE(splits(16));
  EXPECT_FALSE(splits(15));
}

TEST_F(PilotPass, WhatItLearnsDoesNotDependOnThreads) {
  RenderContext alone = uplit_room();
  RenderContext together = alone;
  tbb::task_arena(1).execute([&] { run_pilot_pass(alone, 32); });
  run_pilot_pass(together, 32);
  EXPECT_TRUE(trace(alone, 1) == trace(together, 1));
}

}  // namespace
}  // namespace kiln::KILN_ISA
