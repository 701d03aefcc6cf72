#pragma once

#include "render/guiding/path_guide.h"
#include "render/integrator/wave.h"
#include "shaders/scattering/bsdf.h"

namespace kiln::KILN_ISA {

// Samples the lights and the BSDF where paths meet physically based surfaces, and queues the rays. All that it is given
// must outlive it. There is a `step` if some path is at, in or past glass.
class Scatterer {
 public:
  Scatterer(Wave& wave, const Paths& paths, const Surface& surface, const Lobes& lobes, const Receiver& receiver,
            const Sampler& sampler, const ChainStep* step);

  void scatter();

 private:
  // One of the samples that a path splits into.
  struct Copy {
    Mask lanes;
    PathId id;
    Sampler sampler;
  };
  // What a pilot pass records of a BSDF sample.
  struct Departure {
    Float throughput;
    Int guiding_target;
  };

  Copy copy(int index, Int copies) const;
  Mask is_transmitted(const Vec3& direction) const;
  Mask is_allowed(const Vec3& direction) const;
  Float survival() const;

  // Returns the cluster that it chose.
  Int sample_light(const Copy& copy);
  Departure sample_bsdf(const Copy& copy);

  // These are in scatterer_at_glass.wide.cpp.
  void weigh_at_glass(const LightSampler::Choice& choice, const LightSample& light, Color& value,
                      ShadowTerms& terms) const;
  void sample_frosted_glass(const Copy& copy, LightSampler::Choice choice, const LightSample& light);
  Mask sample_out_of_solid(const Copy& copy, const LightSample& light);
  void add_through_glass(PathId id, const Color& radiance, Mask lanes);
  void push_at_glass(Paths& next, const Copy& copy, Float chance, Float kept);

  Wave& wave_;
  const GuidingCache& guiding_;
  const LightSampler& lights_;
  const Paths& paths_;
  const Surface& surface_;
  const Lobes& lobes_;
  const Sampler& sampler_;
  const ChainStep* step_;
  Mask lanes_;
  Bsdf bsdf_;
  Receiver receiver_;
  GuidingCell cell_;
  LightSampler::Weights weights_;
  PathGuide guide_;
  Float sensitivity_;
  // BSDF samples for each light sample. It scales the density that multiple importance sampling compares.
  Float bsdf_ratio_ = 1.0F;
  Float through_glass_ = 0.0F;  // for the pilot pass
};

KILN_INLINE Mask Scatterer::is_transmitted(const Vec3& direction) const {
  return dot(direction, surface_.face_normal) < 0.0F;
}

// A direction counts only if the face and the shading normal agree on which side it is, or light would leak.
KILN_INLINE Mask Scatterer::is_allowed(const Vec3& direction) const {
  const Mask consistent = dot(direction, surface_.face_normal) * dot(direction, bsdf_.normal()) > 0.0F;
  return step_ != nullptr ? consistent & (is_transmitted(direction) | !wave_.is_spent(paths_.id)) : consistent;
}

}  // namespace kiln::KILN_ISA
