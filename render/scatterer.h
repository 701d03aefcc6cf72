#pragma once

#include "render/rehearsal/guide.h"
#include "render/wave.h"
#include "shaders/scattering/bsdf.h"

namespace kiln::KILN_ISA {

// Samples the lights and the BSDF where paths meet physically based surfaces, and queues the rays. All that it is given
// must outlive it.
class Scatterer {
 public:
  Scatterer(Wave& wave, const Paths& paths, const Surface& surface, const Lobes& lobes, const Receiver& receiver);

  void scatter();

 private:
  // One of the samples that a path splits into.
  struct Copy {
    Mask lanes;
    PathId id;
    Sampler sampler;
  };
  // What a rehearsal records of a BSDF sample.
  struct Departure {
    Float throughput;
    Int hot_spot;
  };

  Copy copy(int index, Int copies) const;
  Vec3 start(const Vec3& direction) const;
  Mask is_consistent(const Vec3& direction) const;
  Float sensitivity() const;
  Float survival() const;
  Int next_steps() const;

  // Returns the cluster that it chose.
  Int sample_light(const Copy& copy);
  Departure sample_bsdf(const Copy& copy);
  void record_steps(Int cluster, const Departure& departure);

  Wave& wave_;
  const Advice& advice_;
  const LightSampler& lights_;
  const Paths& paths_;
  const Surface& surface_;
  Mask lanes_;
  Bsdf bsdf_;
  Receiver receiver_;
  CellAdvice cell_;
  LightSampler::Weights weights_;
  Guide guide_;
  // BSDF samples for each light sample. It scales the density that multiple importance sampling compares.
  Float bsdf_ratio_ = 1.0F;
};

}  // namespace kiln::KILN_ISA
