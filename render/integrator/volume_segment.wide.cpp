#include "render/integrator/volume_segment.h"

namespace kiln::KILN_ISA {
namespace {

// The integral of each channel's transmittance over a span, if it were alone.
KILN_INLINE Color depth_seen(const Lanes<VolumeSpan>& span) {
  const Color& extinction = span.extinction;
  const Float red = decayed_length(extinction.x, span.even_length);
  if (all((extinction.x == extinction.y) & (extinction.x == extinction.z))) return Color(red);
  return {red, decayed_length(extinction.y, span.even_length), decayed_length(extinction.z, span.even_length)};
}

}  // namespace

Color VolumeSegment::even_transmittance(Float distance, Mask lanes) const {
  const Color own = spans.even_transmittance(list, distance, lanes);
  return any(solid != Media::kAir) ? own * attenuation(solid_extinction_, distance) : own;
}

// A span is chosen, then a channel, and then a distance by that channel's extinction. The density is that of any
// channel giving it: Wilkie et al. 2014, "Hero wavelength spectral sampling".
VolumeSegment::EvenSample VolumeSegment::sample_even_spans() const {
  EvenSample sample{.is_alone = (spans.at(list).next == 0) & (max_component(solid_extinction_) == 0.0F)};
  Vec2 random{0.0F, 0.0F};
  bool has_random = false;
  Float total = 0.0F;
  Color chosen_shares(0.0F);
  Color chosen_seen(1.0F);
  spans.for_each(list, paths.lanes, [&](const Lanes<VolumeSpan>& span, Int index, Mask lanes) {
    lanes &= (span.flags != 0) & !has_flag(span.flags, VolumeSpan::kVaries);
    if (!any(lanes)) return;
    if (!std::exchange(has_random, true)) {
      random = wave_.sampler(paths.id).pair(wave_.volume_dimension(kDistanceDimension));
    }
    const Color seen = depth_seen(span);
    Color shares = select(scatters, span.scattering * seen, Color(0.0F));
    if (any(lanes & !sample.is_alone)) {
      const Color glow = span.emission * seen;
      shares += select(sample.is_alone, Color(0.0F), glow / max(max_component(glow), 1e-30F));
      shares = shares * even_transmittance(span.start, lanes);
    }
    shares = shares * abs(span.throughput);
    const Mask takes = offer_to_reservoir(select(lanes, shares.x + shares.y + shares.z, 0.0F), total, random.y);
    sample.span = select(takes, index, sample.span);
    chosen_shares = select(takes, shares, chosen_shares);
    chosen_seen = select(takes, seen, chosen_seen);
  });
  const Mask found = sample.span != 0;
  if (!any(found)) return sample;

  const Lanes<VolumeSpan> span = spans.at(sample.span);
  const Float target = random.y * (chosen_shares.x + chosen_shares.y + chosen_shares.z);
  const auto of_channel = [&](const Color& color) {
    return select(target < chosen_shares.x, color.x,
                  select(target < chosen_shares.x + chosen_shares.y, color.y, color.z));
  };
  const Float into =
      min(undecayed_length(of_channel(span.extinction), random.x * of_channel(chosen_seen)), span.even_length);
  const Color passed = attenuation(span.extinction, into) * chosen_shares;
  const Float density = (passed.x / chosen_seen.x + passed.y / chosen_seen.y + passed.z / chosen_seen.z) / total;
  const Float along = any(span.falloff != 0.0F) ? undecayed_length(span.falloff, into) : into;
  sample.distance = select(found, min(span.start + along, span.end), 0.0F);
  sample.weight = select(found & (density > 1e-30F), 1.0F / density, 0.0F);
  return sample;
}

EquiangularSampler::Stretch VolumeSegment::scattering_stretch() const {
  // Past this optical depth, too little is seen to be worth a sample of its own.
  constexpr float kDeepest = 6;
  EquiangularSampler::Stretch stretch{paths.origin.position, paths.direction, 1e30F, 0.0F};
  spans.for_each(list, scatters, [&](const Lanes<VolumeSpan>& span, Int /*index*/, Mask lanes) {
    lanes &= has_flag(span.flags, VolumeSpan::kScatters);
    const Float reach = select(span.falloff == 0.0F, kDeepest / max(min_component(span.extinction), 1e-20F), 1e20F);
    stretch.start = select(lanes, min(stretch.start, span.start), stretch.start);
    stretch.end = select(lanes, max(stretch.end, min(span.end, span.start + reach)), stretch.end);
  });
  stretch.start = min(stretch.start, stretch.end);
  return stretch;
}

EquiangularSampler::Sample VolumeSegment::sample_near_lamp(const EquiangularSampler::Stretch& stretch,
                                                           const Sampler& sampler) const {
  // The light and the distance matter most, so they are stratified together.
  const Vec2 random = sampler.pair(wave_.volume_dimension(kEquiangularDimension));
  const Float on_light = sampler.single(wave_.volume_dimension(kEquiangularLightDimension));
  return wave_.context.world->equiangular().sample(wave_.time(paths.id), stretch, {random.x, on_light}, random.y,
                                                   scatters & (stretch.start < stretch.end));
}

}  // namespace kiln::KILN_ISA
