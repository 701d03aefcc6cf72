#include "render/integrator/volume_scatterer.h"

#include "render/integrator/aerial_perspective.h"
#include "shaders/scattering/henyey_greenstein.h"

namespace kiln::KILN_ISA {
namespace {

// Times its weight, the chance that a camera ray's share goes on: to its hit, and from where it scatters.
constexpr float kHitSurvival = 4;
constexpr float kScatterSurvival = 3;
// The rays that leave the place where a camera ray scatters. They bring most of a volume's noise.
constexpr int kScatteredCopies = 2;
static_assert(kCopyForVolumes + 1 - kScatteredCopies >= static_cast<int>(std::bit_floor(unsigned{kCopyForVolumes})),
              "surfaces take the lower numbers");

// About how likely a place is to be drawn by its transmittance. It only weighs that way against the equiangular one.
Float rough_density(const Lanes<VolumeSpan>& span, Float distance, Float tracked_extinction) {
  const Float extinction = average(span.extinction);
  const Float depth = fma(extinction, even_length_to(span, distance), span.falloff * (distance - span.start));
  const Float even = exp(-clamp(depth, -40.0F, 80.0F)) / decayed_length(extinction, span.even_length);
  return select(has_flag(span.flags, VolumeSpan::kVaries), tracked_extinction, even);
}

// The power heuristic.
KILN_INLINE Float share_of(Float own, Float other) {
  return select(other > 0.0F, 1.0F / (1.0F + square(other / own)), 1.0F);
}

// Light is sampled at two places on each ray: one that is drawn by what it scatters, where the path may also go on, and
// one near a lamp. Those two share what the phase function's sample leaves to them.
class VolumeScatterer {
 public:
  VolumeScatterer(Wave& wave, const VolumeSegment& segment, const Lanes<VolumeWalk>& walks)
      : wave_(wave),
        world_(*wave.context.world),
        volumes_(*world_.volumes()),
        segment_(segment),
        paths_(segment.paths),
        walks_(walks),
        sampler_(wave.sampler(paths_.id)) {}

  // A shadow catcher's pass measures only the light on it, and how much of it is seen. The main pass has the rest.
  Color dim_catchers(Mask has_hit) {
    const Color passed = paths_.throughput * whole_transmittance();
    wave_.film.add(paths_.id.pixel(), Color(0.0F), average(passed - paths_.throughput), paths_.lanes & has_hit);
    return passed;
  }

  Color scatter(Mask has_hit) {
    const VolumeSegment::EvenSample even = segment_.sample_even_spans();
    const Lanes<VolumeSpan> even_span = segment_.spans.at(even.span);
    Color even_weight(0.0F);
    if (const Mask found = even.span != 0; any(found)) {
      even_weight = even_span.throughput * walks_.to_even_sample.xyz *
                    segment_.even_transmittance(even.distance, found) * even.weight;
    }

    Vec2 random = sampler_.pair(wave_.volume_dimension(kScatterDimension));
    Vertex vertex = choose_vertex(even, even_weight * even_span.scattering, random.y);
    const Color transmittance = whole_transmittance();
    if (world_.scene().environment.air) add_air(vertex, transmittance);
    add_emission(even, even_weight * even_span.emission);
    Float light_total = 0.0F;
    if (!world_.light_tables().clusters.empty() && any(segment_.scatters)) {
      if (world_.equiangular().has_lights()) sample_near_lamp();
      if (any(vertex.lanes)) light_total = sample_light(vertex);
    }

    const Color passed = paths_.throughput * transmittance;
    // A camera ray splits, so that a volume adds no noise to what is behind it. The pilot pass records only whole
    // paths.
    const bool splits = wave_.bounce == 0 && !wave_.recorder.is_on();
    const Float scattered = magnitude(vertex.weight);
    const Float pass_chance = splits ? select(has_hit, min(magnitude(transmittance) * kHitSurvival, 1.0F), 1.0F)
                                     : magnitude(passed) / max(magnitude(passed) + scattered, 1e-30F);
    const Mask passes = random.x < pass_chance;
    if (!splits) {
      vertex.lanes &= !passes;
      vertex.weight = vertex.weight / (1.0F - pass_chance);
    }
    for_each_phase(vertex, [&](const Phase& phase, int part, Mask lanes) {
      const int copies = splits && may_scatter_again() ? kScatteredCopies : 1;
      for (int copy = 0; copy < copies; ++copy) {
        const PathId id = splits ? paths_.id.split(kCopyForVolumes - copy, copies) : paths_.id;
        sample_phase({lanes, vertex.distance, vertex.weight}, phase, part, light_total, id);
      }
    });
    if (wave_.bounce == 0) add_coverage(transmittance, has_hit);
    return select(passes, passed / pass_chance, Color(0.0F));
  }

 private:
  struct Vertex {
    Mask lanes;
    Float distance;
    Color weight;  // all but the phase function
    Int volume;
    Float rough_density;
  };

  // The vertex is drawn by what the volumes stop, so it stands for their distance.
  void add_air(Vertex& vertex, const Color& transmittance) {
    const Float distance = select(vertex.lanes, vertex.distance, segment_.spans.at(segment_.list).start);
    through_air_ = add_air_before_volume(wave_, paths_, Color(1.0F) - transmittance, distance);
    vertex.weight = vertex.weight * through_air_;
  }

  Color whole_transmittance() const {
    return walks_.transmittance * segment_.spans.even_transmittance(segment_.list, kInfinity, paths_.lanes);
  }

  void add_emission(const VolumeSegment::EvenSample& even, const Color& sampled) {
    Color radiance = walks_.emission + select(even.is_alone, Color(0.0F), sampled);
    const Lanes<VolumeSpan> span = segment_.spans.at(segment_.list);
    if (const Mask exact = even.is_alone & is_lit(span.emission); any(exact)) {
      const auto seen = [&](Float extinction) {
        return select(exact, decayed_length(extinction, span.even_length), 0.0F);
      };
      radiance += span.throughput * span.emission *
                  Color(seen(span.extinction.x), seen(span.extinction.y), seen(span.extinction.z));
    }
    const Mask lit = paths_.lanes & is_lit(radiance);
    if (!any(lit)) return;
    // Where volumes overlap, the first stands for the light groups of all.
    LightSource source{kEmissionLayer, LightSource::Kind::kPart};
    if (wave_.layers) {
      for_each_distinct(span.volume, lit, [&](int index, Mask own) {
        source.index = select(own, volumes_[index].placement().part, source.index);
      });
    }
    wave_.add_found(lit, paths_.id, radiance * through_air_, wave_.bounce, source);
  }

  // Between the closed form's place and the walk's.
  Vertex choose_vertex(const VolumeSegment::EvenSample& even, const Color& even_weight, Float random) const {
    const Mask kept = segment_.scatters & (walks_.total > 0.0F);
    Color tracked(0.0F);
    if (any(kept)) {
      tracked = select(kept, walks_.kept_color * walks_.total * segment_.even_transmittance(walks_.kept_distance, kept),
                       tracked);
    }
    const Float total = magnitude(tracked) + magnitude(even_weight);
    const Mask is_tracked = random * total < magnitude(tracked);
    const Mask lanes = segment_.scatters & (total > 0.0F);
    const Color weight = select(is_tracked, tracked, even_weight);
    const Float distance = select(is_tracked, walks_.kept_distance, even.distance);
    const Lanes<VolumeSpan> span = segment_.spans.at(select(is_tracked, walks_.kept_span, even.span));
    return {lanes, distance, select(lanes, weight * (total / magnitude(weight)), Color(0.0F)), span.volume,
            world_.equiangular().has_lights() ? rough_density(span, distance, walks_.kept_extinction) : 1.0F};
  }

  Receiver receiver_at(Float distance) const {
    return {fma(paths_.direction, distance, paths_.origin.position), Vec3(0.0F), GuidingCache::kOpenCell};
  }

  LightSampler::Weights weigh_lights(const Receiver& receiver) const {
    return world_.light_sampler().weigh(receiver, GuidingCell(wave_.context.guiding, receiver.cell),
                                        static_cast<int>(world_.light_tables().clusters.size()));
  }

  // Calls `visit(phase, part, lanes)` for each volume.
  template <class Visit>
  void for_each_phase(const Vertex& vertex, const Visit& visit) const {
    for_each_distinct(vertex.volume, vertex.lanes, [&](int index, Mask own) {
      Phase phase;
      volumes_[index].read_phase(segment_.point_at(vertex.distance, own), phase);
      visit(phase, volumes_[index].placement().part, own);
    });
  }

  // Returns the total of the lights' weights there.
  Float sample_light(Vertex vertex) {
    const LightSampler::Weights weights = weigh_lights(receiver_at(vertex.distance));
    const LightSampler::Choice choice = world_.light_sampler().choose(
        weights, sampler_.pair(wave_.volume_dimension(kVolumeLightDimension)), wave_.time(paths_.id), vertex.lanes);
    vertex.lanes &= choice.chance > 0.0F;
    Float share = 1.0F;
    if (world_.equiangular().has_lights()) {
      share = share_of(vertex.rough_density * choice.chance,
                       world_.equiangular().density(stretch_, lamp_total_, choice.emitter, vertex.distance));
    }
    vertex.weight = vertex.weight * (share / choice.chance);
    queue_shadow(vertex, choice);
    return weights.total;
  }

  void sample_near_lamp() {
    stretch_ = segment_.scattering_stretch();
    EquiangularSampler::Sample sample = segment_.sample_near_lamp(stretch_, sampler_);
    lamp_total_ = sample.total;
    const Float distance = sample.distance;
    const Mask lanes = (sample.choice.chance > 0.0F) & is_lit(walks_.to_equiangular_sample.xyz);
    if (!any(lanes)) return;
    const Receiver receiver = receiver_at(distance);
    sample.choice.chance =
        world_.light_sampler()
            .chances_of(receiver, weigh_lights(receiver).total, wave_.context.guiding, sample.choice.emitter)
            .emitter;
    const Color weight =
        through_air_ * walks_.to_equiangular_sample.xyz * segment_.even_transmittance(distance, lanes) / sample.density;

    segment_.spans.for_each(segment_.list, lanes, [&](const Lanes<VolumeSpan>& span, Int /*index*/, Mask within) {
      within &= has_flag(span.flags, VolumeSpan::kScatters) & (distance >= span.start) & (distance < span.end);
      if (!any(within)) return;
      Color scattering = span.scattering * exp(-clamp(span.falloff * (distance - span.start), -40.0F, 80.0F));
      Float extinction = 0.0F;
      for_each_distinct(span.volume, within & has_flag(span.flags, VolumeSpan::kVaries), [&](int index, Mask own) {
        const VolumeCoefficients here = volumes_[index].coefficients(segment_.point_at(distance, own));
        scattering = select(own, here.scattering, scattering);
        extinction = select(own, average(here.extinction), extinction);
      });
      const Float share = share_of(sample.density, rough_density(span, distance, extinction) * sample.choice.chance);
      queue_shadow({within & is_lit(scattering), distance, span.throughput * scattering * weight * share, span.volume},
                   sample.choice);
    });
  }

  // The choice's chance is that of a light sample there, which the phase function's is weighed against. The vertex's
  // weight has been divided by the chance with which the light was really chosen.
  void queue_shadow(const Vertex& vertex, const LightSampler::Choice& choice) {
    const Vec3 position = receiver_at(vertex.distance).position;
    for_each_phase(vertex, [&](const Phase& phase, int part, Mask lanes) {
      LightSampler::Choice own = choice;
      own.chance = select(lanes, Float(1.0F), 0.0F);
      const LightSample light = world_.light_sampler().sample(own, position, wave_.light_path(segment_.history, part));
      lanes &= (light.density > 0.0F) & is_lit(light.radiance) & !has_flag(light.hidden_from, kVolumeRay);
      if (!any(lanes)) return;
      const auto [value, density] = phase.evaluate(dot(paths_.direction, light.direction));
      const Float odds = select(light.exact, 0.0F, density / max(light.density * choice.chance, 1e-30F));
      Color radiance = vertex.weight * value * light.radiance / (light.density * (1.0F + odds));
      lanes = wave_.film.keep_finite(paths_.id.pixel(), radiance, lanes);
      if (wave_.has_shadow_roulette()) {
        lanes &=
            wave_.survives_shadow_roulette(radiance, 1.0F, gather(wave_.sensitivity.data(), paths_.id.pixel()),
                                           sampler_.single(wave_.volume_dimension(kVolumeShadowRouletteDimension)));
      }
      const Int passes = select(segment_.solid == Media::kAir, Int(QueuedShadow::kWindows), QueuedShadow::kNoGlass);
      wave_.push_shadow(lanes, paths_.id, {position, light.direction}, light.length, radiance,
                        wave_.step_for(lanes, paths_.id, LightSource::emitter(kVolumeLayer, choice.emitter)),
                        {odds, segment_.solid, passes, light.blockers});
    });
  }

  // If not, a ray that has scattered once can find only lights.
  bool may_scatter_again() const { return wave_.context.max_bounces > 0 && wave_.context.limits.volume_bounces != 0; }

  void sample_phase(const Vertex& vertex, const Phase& phase, int part, Float light_total, PathId id) {
    const Sampler sampler = wave_.sampler(id);
    const Vec2 random = sampler.pair(wave_.volume_dimension(kPhaseDimension));
    const Float cosine = phase.sample(random.x);
    const Phase::Scatter scatter = phase.evaluate(cosine);
    // No second shadow ray goes from here to frosted glass. A sample that seems this sharp takes all of that light,
    // while its weight against a light sample, which is a ratio, stays the same.
    const float sharpening = world_.frosted_glass() ? 0x1p20F : 1.0F;
    Paths next{vertex.lanes & (scatter.density > 0.0F),
               receiver_at(vertex.distance),
               light_total / sharpening,
               normalize(deflected(paths_.direction, cosine, random.y)),
               scatter.density * sharpening,
               vertex.weight * scatter.value / scatter.density,
               id.with_guided(Mask::every(false))};
    Chain chain = Chain::in_medium(segment_.solid);
    chain.flags = select(segment_.solid == Media::kAir, Int(0), Chain::kNoSource | Chain::kDiffused);
    wave_.push_survivors(next, &chain, max_component(abs(next.throughput)) * kScatterSurvival, sampler);
    wave_.name_paths(next, {kVolumeLayer});
    wave_.histories.store_bounce(next.lanes, next.id.number(), segment_.history, kVolumeRay, scatter.density, part);
  }

  // To the denoiser, a volume is a white surface that faces the camera.
  void add_coverage(const Color& transmittance, Mask has_hit) {
    const Int pixel = paths_.id.pixel();
    const Float opacity = average(paths_.throughput * (Color(1.0F) - transmittance));
    if (wave_.context.transparent) wave_.film.add(pixel, Color(0.0F), opacity, paths_.lanes & !has_hit);
    if (wave_.context.guides == Guides::kNone) return;
    const Float share = saturate(opacity);
    wave_.albedo.add(pixel, Color(share), 0.0F, paths_.lanes);
    wave_.normal.add(pixel, paths_.direction * -share, 0.0F, paths_.lanes);
  }

  Wave& wave_;
  const World& world_;
  const Volumes& volumes_;
  const VolumeSegment& segment_;
  const Paths& paths_;
  const Lanes<VolumeWalk>& walks_;
  Sampler sampler_;
  EquiangularSampler::Stretch stretch_;
  Float lamp_total_ = 0.0F;
  Color through_air_{1.0F};
};

}  // namespace

Color scatter_in_volumes(Wave& wave, const VolumeSegment& segment, const Lanes<VolumeWalk>& walks, Mask has_hit) {
  VolumeScatterer scatterer(wave, segment, walks);
  const bool seeks_catchers = wave.bounce == 0 && wave.context.catcher_pass == CatcherPass::kLight;
  return seeks_catchers ? scatterer.dim_catchers(has_hit) : scatterer.scatter(has_hit);
}

}  // namespace kiln::KILN_ISA
