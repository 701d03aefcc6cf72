#pragma once

#include "render/integrator/volume_spans.h"
#include "render/integrator/wave.h"
#include "render/lights/equiangular.h"

namespace kiln::KILN_ISA {

// What a path has learnt of the volumes that vary, up to a tentative collision or to its ray's end.
struct VolumeWalk {
  glm::vec3 transmittance;
  float distance;
  // A reservoir of the collisions so far: the one that it keeps, and the sum of their weights.
  glm::vec3 kept_color;  // what that one scatters, over its own weight
  float kept_distance;
  float kept_extinction;
  int32_t kept_span;
  float total, chance;
  // The transmittance up to two places that were chosen beforehand, and in w their distances.
  glm::vec4 to_even_sample, to_equiangular_sample;
  int32_t path;  // its place in the wave's queue
  int32_t spans, span;
  float rate;
  glm::vec3 emission;
  int32_t random;
};
KILN_RECORD(VolumeWalk, transmittance, distance, kept_color, kept_distance, kept_extinction, kept_span, total, chance,
            to_even_sample, to_equiangular_sample, path, spans, span, rate, emission, random);

KILN_INLINE Float magnitude(const Color& weight) { return average(abs(weight)); }

// A vector of paths' rays through volumes, up to the surfaces that they end on.
class VolumeSegment {
 public:
  KILN_INLINE VolumeSegment(Wave& wave, const VolumeSpans& all_spans, const Lanes<VolumeWalk>& walks, Mask lanes)
      : spans(all_spans),
        list(select(lanes, walks.spans, 0)),
        paths(Paths::of(lanes, gather_records(wave.paths.data(), select(lanes, walks.path, 0)))),
        history(wave.histories.load(paths.id.number(), wave.bounce)),
        scatters(lanes & !wave.is_spent(paths.id) & !wave.is_past_limits(paths.id, history)),
        wave_(wave) {
    if (const Chain* chain = wave.chain_of(paths)) {
      solid = chain->medium;
      solid_extinction_ = chain->extinction;
    }
  }

  KILN_INLINE Ray ray() const { return {paths.origin.position, paths.direction, wave_.time(paths.id)}; }
  KILN_INLINE VolumePoint point_at(Float distance, Mask lanes) const {
    return {lanes,
            fma(paths.direction, distance, paths.origin.position),
            paths.direction,
            PathHistories::ray_of(history, wave_.bounce),
            &wave_.context.viewer,
            wave_.time(paths.id)};
  }

  // Up to a place on the ray, through all that has a closed form.
  Color even_transmittance(Float distance, Mask lanes) const;

  // A place in one of the spans that do not vary, drawn by what it would scatter if it were alone.
  struct EvenSample {
    Int span = 0;
    Float distance = 0.0F;
    Float weight = 0.0F;  // one over its density, in the measure of even_length
    // Whether the span is all that dims the ray, so that its emission has a closed form.
    Mask is_alone = Mask::every(false);
  };
  EvenSample sample_even_spans() const;

  // The stretch that holds all that scatters, and a place in it near a lamp.
  EquiangularSampler::Stretch scattering_stretch() const;
  EquiangularSampler::Sample sample_near_lamp(const EquiangularSampler::Stretch& stretch, const Sampler& sampler) const;

  const VolumeSpans& spans;
  Int list;
  Paths paths;
  PathHistories::History history;
  Mask scatters;            // where a path has a bounce left
  Int solid = Media::kAir;  // the glass that they are in

 private:
  const Wave& wave_;
  Color solid_extinction_{0.0F};
};

}  // namespace kiln::KILN_ISA
