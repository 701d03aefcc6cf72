#pragma once

#include "render/geometry/ray_caster.h"
#include "render/guiding/guiding_cell.h"
#include "render/lights/environment_map.h"
#include "render/lights/lamp_tree.h"
#include "render/lights/light_tables.h"

namespace kiln::KILN_ISA {

struct Chain;

// A point that wants light.
struct Receiver {
  Vec3 position;
  Vec3 normal;  // zero where light from every side counts
  Int cell;     // of GuidingCache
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
  LightSampler(const LightTables& tables, const EnvironmentMap& environment, const Geometry& geometry,
               const Materials& materials);

  // What each cluster is likely to give a receiver. Several samples can be drawn by them.
  struct Weights {
    std::array<Float, LightTables::kMaxClusters> running;  // sums
    int clusters;
    Float total;  // the functions below need it back
  };
  // Of the first `clusters` clusters.
  Weights weigh(const Receiver& receiver, const GuidingCell& guiding, int clusters) const;

  // An emitter, and the random numbers for a point on it.
  struct Choice {
    Int cluster, emitter;
    Int shape, index;
    Float chance;  // zero if there is none
    Float cluster_chance;
    Vec2 on_emitter;
  };
  Choice choose(const Weights& weights, const Vec2& random, Mask lanes) const;
  // Its density includes the choice's chance.
  LightSample sample(const Choice& choice, const Vec3& position) const;
  LightSample sample_shape(Shape shape, Int index, const Vec3& position, const Vec2& random, Mask lanes) const;

  // A ray that a BSDF sample sent from a receiver.
  struct Finder {
    const Receiver& receiver;
    Float total;
    const GuidingCache& guiding;
    const Vec3& direction;
    Float density;                 // infinite if no light sample could have gone this way
    const Chain* chain = nullptr;  // if it may have come through glass or be in a medium
  };
  // Each gives the radiance that the ray finds, weighed against the chance that a light sample finds it too.
  Color found_in_sky(const Finder& finder, Mask lanes) const;
  Color found_on_lamps(const Finder& finder, Float clear_distance, Mask lanes) const;
  Float weight_on_triangle(const Finder& finder, const Hit& hit, const SurfaceReader& reader, Float distance,
                           Mask lanes) const;

  bool has_lamps() const { return !lamps_.empty(); }

  // A point on an emitter, as seen from somewhere.
  struct Sighting {
    Int emitter;
    Vec3 direction;
    Float distance;
    Float density;  // once the emitter is chosen; infinite for a point
  };
  // The share of light that is left to paths at `position`, after the shadow rays of their chains' sources.
  Float share_after_glass(const Chain& chain, const GuidingCache& guiding, const Vec3& position,
                          const Sighting& light) const;

 private:
  struct Chances {
    Float emitter, cluster;
  };
  Chances chances_of(const Receiver& receiver, Float total, const GuidingCache& guiding, Int emitter) const;
  Float weight_of(const Finder& finder, Int emitter, Float distance, Float density) const;

  LightSample sample_instance(Int index, const Vec3& position, const Vec2& random, Mask lanes) const;
  LightSample sample_area_light(Int index, const Vec3& position, const Vec2& random, Mask lanes) const;
  LightSample sample_point_light(Int index, const Vec3& position) const;
  LightSample sample_sun(Int index, const Vec2& random) const;

  const LightTables& tables_;
  const EnvironmentMap& environment_;
  const Geometry& geometry_;
  const Materials& materials_;
  LampTree lamps_;
};

// The balance heuristic's weight for a sample of density `own`, where the other strategy has `other`.
KILN_INLINE Float mis_weight(Float own, Float other) { return 1.0F / (1.0F + other / own); }

}  // namespace kiln::KILN_ISA
