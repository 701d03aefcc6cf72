#include "shaders/scattering/phase.h"

#include "shaders/scattering/henyey_greenstein.h"
#include "tests/render/chi_square.h"

namespace kiln::KILN_ISA {
namespace {

Phase one_lobe(PhaseKind kind, float first, float second) {
  Phase phase;
  phase.add(kind, first, second, Color(1.0F));
  return phase;
}

// Of the red that is scattered between two cosines.
double share_between(const Phase& phase, float low, float high) {
  constexpr int kSteps = 1 << 14;
  double sum = 0;
  for (int first = 0; first < kSteps; first += kLanes) {
    sum += lane_sum(phase.evaluate(mix(low, high, (to_float(Int::lane_index() + first) + 0.5F) / kSteps)).value.x);
  }
  return sum * 2 * kPi * (high - low) / kSteps;
}

TEST(Phase, SamplesFollowTheDensityWhichSumsToOne) {
  Phase mixed = one_lobe(PhaseKind::kDraine, 0.7F, 0);
  mixed.add(PhaseKind::kDraine, -0.4F, 3.0F, Color(0.2F, 1.0F, 3.0F));
  for (const Phase& phase :
       {one_lobe(PhaseKind::kDraine, 0, 0), one_lobe(PhaseKind::kDraine, 0, 1), one_lobe(PhaseKind::kDraine, 0.6F, 25),
        one_lobe(PhaseKind::kDraine, -0.5F, -0.7F), mixed}) {
    EXPECT_NEAR(share_between(phase, -1, 1), 1, 1e-3);
    EXPECT_TRUE(follows_density(
        [&](const Vec2& random) {
          return Drawn{deflected({0.0F, 0.0F, 1.0F}, phase.sample(random.x), random.y), Mask::every(true)};
        },
        [&](const Vec3& direction) { return phase.evaluate(direction.z).density; }));
  }
}

TEST(Phase, RayleighIsTwiceAsBrightAheadAsToTheSide) {
  const Phase air = one_lobe(PhaseKind::kDraine, 0, 1);
  EXPECT_NEAR(air.evaluate(0.0F).density.lanes()[0], 3 / (16 * kPi), 1e-6);
  EXPECT_NEAR(air.evaluate(1.0F).density.lanes()[0], 6 / (16 * kPi), 1e-6);
}

TEST(Phase, FournierForandScattersTheGivenShareBackwardsAndSamplesAsItEvaluates) {
  for (const auto& [ior, backscatter] : {std::pair(1.1F, 0.02F), {1.33F, 0.1F}, {1.8165F, 0.2F}, {2.2F, 0.3F}}) {
    const Phase water = one_lobe(PhaseKind::kFournierForand, ior, backscatter);
    EXPECT_NEAR(share_between(water, -1, 0), backscatter, 0.01 * backscatter) << ior;
    for (const float random : {0.6F, 0.8F, 0.95F}) {
      EXPECT_NEAR(share_between(water, -1, water.sample(random).lanes()[0]), 1 - random, 0.004) << ior;
    }
  }
}

}  // namespace
}  // namespace kiln::KILN_ISA
