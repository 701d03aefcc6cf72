#pragma once

#include "render/lights/environment_map.h"
#include "render/lights/light_tables.h"
#include "render/ray_caster.h"
#include "render/rehearsal/cell_advice.h"

namespace kiln::KILN_ISA {

// A point that wants light.
struct Receiver {
  Vec3 position;
  Vec3 normal;  // zero where light from every side counts
  Int cell;     // of Advice
};

struct LightSample {
  Vec3 direction;
  Float length;  // of a shadow ray that stops just short of the light
  Color radiance;
  Float density;  // for each steradian, or a plain chance if `exact`; zero if there is no sample
  Mask exact;     // no BSDF sample can find this light
};

// Chooses points on lights, and says how likely it was to choose those that a BSDF sample finds. All that it is given
// must outlive it.
class LightSampler {
 public:
  // Rectangles and discs are found by testing each one in turn, so only this many are found by BSDF samples.
  static constexpr int kMostFindableLamps = 64;

  LightSampler(const LightTables& tables, const EnvironmentMap& environment, const Geometry& geometry,
               const Materials& materials);

  // What each cluster is likely to give a receiver. Several samples can be drawn by them.
  struct Weights {
    std::array<Float, LightTables::kMaxClusters> running;  // sums
    int clusters;
    Float total;  // the functions below need it back
  };
  // Of the first `clusters` clusters.
  Weights weigh(const Receiver& receiver, const CellAdvice& advice, int clusters) const;

  struct Choice {
    LightSample sample;
    Int cluster;
  };
  Choice sample(const Weights& weights, const Vec3& position, const Vec2& random, Mask lanes) const;
  LightSample sample_shape(Shape shape, Int index, const Vec3& position, const Vec2& random, Mask lanes) const;

  // A ray that a BSDF sample sent from a receiver.
  struct Finder {
    const Receiver& receiver;
    Float total;
    const Advice& advice;
    const Vec3& direction;
    Float density;  // infinite if no light sample could have gone this way
  };
  // Each gives the radiance that the ray finds, weighed against the chance that a light sample finds it too.
  Color found_in_sky(const Finder& finder, Mask lanes) const;
  Color found_on_lamps(const Finder& finder, Float clear_distance, Mask lanes) const;
  Float weight_on_triangle(const Finder& finder, Int emitter, Float distance, Mask lanes) const;

  bool has_findable_lamps() const { return first_lamp_ < last_findable_lamp_; }

 private:
  Float chance_of(const Finder& finder, Int emitter) const;

  LightSample sample_panel(Int index, const Vec3& position, const Vec2& random, Mask lanes) const;
  LightSample sample_bulb(Int index, const Vec3& position) const;
  LightSample sample_sun(Int index, const Vec2& random) const;

  const LightTables& tables_;
  const EnvironmentMap& environment_;
  const Geometry& geometry_;
  const Materials& materials_;
  int first_lamp_;  // the first panel that is not a triangle
  int last_findable_lamp_;
};

// The balance heuristic's weight for a sample of density `own`, where the other strategy has `other`.
KILN_INLINE Float mis_weight(Float own, Float other) { return 1.0F / (1.0F + other / own); }

}  // namespace kiln::KILN_ISA
