#include "render/lights/patch_distributions.h"

namespace kiln::KILN_ISA {
namespace {

// A patch is looked at in a grid of this many points a side.
constexpr int kProbes = 8;
// Of the samples stay uniform, for whatever lies between the points.
constexpr float kUniformShare = 0.1F;

Quad chances_for(const std::array<Float, 4>& quarters) {
  const Float total = quarters[0] + quarters[1] + quarters[2] + quarters[3];
  const Mask usable = (total > 1e-30F) & is_finite(total);
  const auto chance = [&](int i) { return select(usable, mix(quarters[i] / total, 0.25F, kUniformShare), 0.25F); };
  return {{chance(0), chance(0) + chance(1), 1.0F - chance(3)}, 1.0F};
}

}  // namespace

std::vector<PatchDistribution> fit_patch_distributions(const EnvironmentMap& environment,
                                                       std::span<const Patch> patches) {
  const auto count = static_cast<int>(patches.size());
  std::vector<PatchDistribution> distributions(count + kLanes);
  for (int first = 0; first < count; first += kLanes) {
    const Lanes<Patch> patch = gather_records(patches.data(), min(Int::lane_index() + first, count - 1));
    std::array<Float, 4> across{0.0F, 0.0F, 0.0F, 0.0F};
    std::array<Float, 4> down = across;
    for (int y = 0; y < kProbes; ++y) {
      for (int x = 0; x < kProbes; ++x) {
        const Vec2 at{(static_cast<float>(x) + 0.5F) / kProbes, (static_cast<float>(y) + 0.5F) / kProbes};
        const Float brightness = max(average(sample_environment(environment, patch, at).radiance), 0.0F);
        across[x * 4 / kProbes] += brightness;
        down[y * 4 / kProbes] += brightness;
      }
    }
    store_records(&distributions[first], {.across = chances_for(across), .down = chances_for(down)});
  }
  distributions.resize(count);
  return distributions;
}

}  // namespace kiln::KILN_ISA
