// The part of Scatterer that is for strands which light passes through. Among those a ray costs as much as dozens of
// samples of a light or of the BSDF, so it pays to choose each ray with care.

#include "render/integrator/scatterer.h"

namespace kiln::KILN_ISA {
namespace {

constexpr int kLightSamples = 4;
constexpr int kCandidates = 8;
// How much more a ray is worth if it heads straight for a small light. That falls off over about 25 degrees, which is
// how far two or three strands of the usual roughness spread it. Neither number need be exact.
constexpr float kHazeGain = 30;
constexpr float kHazeSharpness = 5;

}  // namespace

Mask Scatterer::clear_strands() const {
  if (!surface_.body || !bsdf_.has_closures()) return Mask::every(false);
  return lanes_ & surface_.body->lanes & bsdf_.closures().transmits() & (guide_.unguided_chance() == 1.0F);
}

// Most light samples miss the BSDF's narrow lobes, and roulette spares them their shadow rays.
bool Scatterer::sample_lights_on_strands() {
  if (splits_ || !wave_.has_shadow_roulette() || wave_.context.world->frosted_glass()) return false;
  bsdf_ratio_ = select(haze_->lanes, Float(1.0F / kLightSamples), 1.0F);
  for (int index = 0; index < kLightSamples; ++index)
    sample_light({index == 0 ? lanes_ : haze_->lanes, paths_.id, sampler_, index, bsdf_ratio_});
  return true;
}

// A small light that is often chosen has a high density.
void Scatterer::note_haze(const LightSample& light) {
  const Float gain = kHazeGain * select(light.exact, 1.0F, 1.0F - 1.0F / (1.0F + light.density));
  const Mask is_stronger = (light.density > 0.0F) & (gain > haze_->gain);
  haze_->direction = select(is_stronger, light.direction, haze_->direction);
  haze_->gain = select(is_stronger, gain, haze_->gain);
}

// Hair turns most light only a little, so from inside a coat a lamp is a bright haze, which shadow rays cannot reach.
// The few paths that a glint turns towards it would carry most of the light, as sparks. So those are favoured among
// several samples: Talbot et al. 2005, "Importance resampling for global illumination".
Scatterer::Resampled Scatterer::resample(const Copy& copy, const Vec2& random) const {
  // Closures have no key lights.
  const Vec2 shift{copy.sampler.single(wave_.dimension(kKeyLightDimension)), random.y};
  Float choice = random.x;
  Float total = 0.0F;
  Resampled kept{random};
  for (int index = 0; index < kCandidates; ++index) {
    const Vec2 candidate = lattice_point(shift, index, 1.0F / kCandidates);
    const Closures::Sample sample = bsdf_.sample(candidate);
    const Float cosine = dot(sample.direction, haze_->direction);
    const Mask gains = sample.valid & has_flag(sample.kinds, kGlossyRay) & (cosine > -1.0F);
    const Float worth = select(gains, fma(haze_->gain, exp(kHazeSharpness * (cosine - 1.0F)), 1.0F), 1.0F);
    const Mask takes = offer_to_reservoir(worth, total, choice) & haze_->lanes;
    kept.random = {select(takes, candidate.x, kept.random.x), select(takes, candidate.y, kept.random.y)};
    kept.worth = select(takes, worth, kept.worth);
  }
  kept.weight = select(haze_->lanes, total / (kept.worth * kCandidates), 1.0F);
  return kept;
}

}  // namespace kiln::KILN_ISA
