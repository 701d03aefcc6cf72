// However a frame's samples are shared among tasks, and wherever it is carried on from, it has the same bits.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "plan/sample_schedule.h"
#include "scene/sample_runs.h"
#include "scene/stored.h"
#include "tests/render/render_job.h"

namespace kiln {
namespace {

int any_between(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high)); }

class Refining : public RenderJob {
 protected:
  // It is large enough for a pilot pass, and no block divides it.
  static Value job(int samples, const std::string& more = "") {
    return Value::parse(fmt::format(R"({{
      "objects": [{{"shape": "plane"}}, {{"shape": "sphere", "position": [0, 1, 0], "material": "glass"}},
                  {{"shape": "box", "position": [1.5, 0.5, 1], "material": "lamp"}}],
      "materials": {{"glass": {{"type": "pbr", "transmission": 1, "roughness": 0.1}}, "lamp": {{"type": "pbr", "emission": 3}}}},
      "camera": {{"position": [0, 2, 6], "look_at": [0, 0.7, 0]}}, "environment": {{"color": 0.3}},
      "size": [75, 47], "samples": {} {}}})",
                                    samples, more));
  }

  void expect_same_bits_however_traced(const Value& whole) {
    const auto plain = render_outputs(whole);
    for (const Revision& revision : {Revision{16, 32}, Revision{48, 16}, Revision{.slowdown = 128}}) {
      revision_ = to_stored(revision);
      EXPECT_TRUE(render_outputs(whole) == plain) << revision_.dump();
    }
  }
};

TEST_F(Refining, APictureHasTheSameBitsHoweverItsSamplesAreShared) {
  size_t merges = 0;
  change_plan_ = [&](Plan& plan) { merges += std::ranges::count(plan.stages, "render.merge", &Stage::kernel); };
  expect_same_bits_however_traced(job(300));
  EXPECT_GT(merges, 0);
}

TEST_F(Refining, SoHasAnAdaptiveOne) { expect_same_bits_however_traced(job(130, R"(, "adaptive": true)")); }

TEST_F(Refining, SoHaveTheLayersOfACropThatCutsBlocks) {
  expect_same_bits_however_traced(job(100, R"(, "crop": {"position": [21, 7], "size": [30, 33]}, "transparent": true,
      "fog": {"density": 0.05}, "film_exposure": 2, "passes": ["diffuse", "light_groups", "shadow_catcher"])"));
}

TEST_F(Refining, DenoisingAndOtherPassesTraceTheSameSamples) {
  std::vector<std::string> traced;
  change_plan_ = [&](Plan& plan) {
    traced.push_back(std::ranges::find(plan.stages, "render.trace", &Stage::kernel)->identity.dump());
    plan.stages.clear();
    plan.outputs.clear();
  };
  render_outputs(job(64));
  render_outputs(job(64, R"(, "denoise": true, "passes": ["albedo", "depth", "cryptomatte", "mist", "motion"])"));
  EXPECT_EQ(traced[0], traced[1]);
}

TEST_F(Refining, FramesShareTheirNoiseUnlessTheSeedIsAnimated) {
  const auto shares_noise = [&](const std::string& more) {
    std::set<std::string> seeds;
    change_plan_ = [&](Plan& plan) {
      for (const Stage& stage : plan.stages) {
        if (stage.kernel == "render.trace") seeds.insert(stage.parameters["seed"].dump());
      }
      plan = {};
    };
    render_outputs(job(16, R"(, "frames": "1-3")" + more));
    return seeds.size() == 1;
  };
  EXPECT_TRUE(shares_noise(""));
  EXPECT_TRUE(shares_noise(R"(, "denoise": true)"));
  EXPECT_FALSE(shares_noise(R"(, "animated_seed": true)"));
}

RC_GTEST_PROP(SampleSchedule, TakesEachSampleOnceInTasksOfABoundedLength, ()) {
  SampleSchedule schedule{.grid = {any_between(1, 4000), any_between(1, 4000)},
                          .samples = any_between(1, *rc::gen::element(40, 5000, 1 << 20)),
                          .adaptive = any_between(0, 2) == 1,
                          .stops = static_cast<SampleSchedule::Stops>(any_between(0, 3)),
                          .revision = {.slowdown = 1 << any_between(0, 8)}};
  int traced = 0;
  bool keeps_last_run = schedule.samples < kSamplesInWave;
  for (const SampleSchedule::Step& step : schedule.steps()) {
    RC_ASSERT(step.first == traced);
    RC_ASSERT(step.end > step.first);
    RC_ASSERT(step.first % (schedule.adaptive ? kSamplesInWave : length_of_run_at(step.first)) == 0);
    const double paths =
        step.piece_samples > 0 ? 256.0 * step.piece_samples : 1.0 * step.tile * step.tile * (step.end - step.first);
    RC_ASSERT(paths <= std::max(2e6 / *schedule.revision.slowdown, 4.0 * 256 * kSamplesInWave));
    keeps_last_run |= step.end == start_of_run_at(schedule.samples);
    traced = step.end;
  }
  RC_ASSERT(traced == schedule.samples);
  RC_ASSERT(keeps_last_run);
}

TEST(SampleSchedule, ASmallFrameOfManySamplesHasHundredsOfTasksAtOnce) {
  const SampleSchedule::Step last = SampleSchedule{.grid = {128, 128}, .samples = 65536}.steps().back();
  ASSERT_GT(last.piece_samples, 0);
  EXPECT_GE((last.end - last.first) / last.piece_samples * 8 * 8, 256);
}

}  // namespace
}  // namespace kiln
