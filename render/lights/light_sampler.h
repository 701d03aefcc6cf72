#pragma once

#include "render/geometry/ray_caster.h"
#include "render/guiding/guiding_cell.h"
#include "render/lights/environment_map.h"
#include "render/lights/lamp_tree.h"
#include "render/lights/light_shaders.h"
#include "render/lights/light_shapes.h"

namespace kiln::KILN_ISA {

struct Chain;

// A point that wants light.
struct Receiver {
  Vec3 position;
  Vec3 normal;  // shorter where some light from behind it counts too, and zero where all does
  Int cell;     // of GuidingCache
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
    Float time;  // the path's
  };
  Choice choose(const Weights& weights, const Vec2& random, Float time, Mask lanes) const;
  // Its density includes the choice's chance. A null path stands for a glossy ray from no part.
  LightSample sample(const Choice& choice, const Vec3& position, const LightPath* path = nullptr) const;
  // One lamp, for certain.
  LightSample sample(Shape shape, int index, const Vec3& position, const Vec2& random) const;

  // A ray that a BSDF sample sent from a receiver.
  struct Finder {
    const Receiver& receiver;
    Float total;
    const GuidingCache& guiding;
    const Vec3& direction;
    Float density;                 // infinite if no light sample could have gone this way
    const Chain* chain = nullptr;  // if it may have come through glass or be in a medium
    const LightPath* path = nullptr;
  };
  // It is told of each light apart. The environment's emitter is -1.
  using LampVisitor = std::function<void(const Color& radiance, int emitter, Float distance, Mask lanes)>;
  // Each gives the radiance that the ray finds, weighed against the chance that a light sample finds it too.
  Color found_in_sky(const Finder& finder, Mask lanes, const LampVisitor& each = {}) const;
  Color found_on_lamps(const Finder& finder, Float clear_distance, Mask lanes, const LampVisitor& each = {}) const;
  Float weight_on_triangle(const Finder& finder, const Hit& hit, const SurfaceReader& reader, Float distance,
                           Mask lanes) const;

  bool has_lamps(bool for_camera) const { return for_camera ? camera_sees_lamps_ : !lamps_.empty(); }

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

  // That choose() gives an emitter.
  struct Chances {
    Float emitter, cluster;
  };
  Chances chances_of(const Receiver& receiver, Float total, const GuidingCache& guiding, Int emitter) const;

 private:
  Float weight_of(const Finder& finder, Int emitter, Float distance, Float density) const;

  // What a ray gets of a light with these controls, as a share of the light's radiance in the tables.
  Color found_share(const Finder& finder, int32_t controls, Int emitter, Float distance, Float density,
                    Mask lanes) const;

  LightSample sample_shape(Shape shape, Int index, const Vec3& position, const Vec2& random, Float time,
                           Mask lanes) const;
  LightSample sample_triangle_light(Int index, const Vec3& position, const Vec2& random, Mask lanes) const;
  LightSample sample_instance(Int index, const Vec3& position, const Vec2& random, Float time, Mask lanes) const;
  Mask is_in_sky_sun(const Vec3& direction) const;

  // These are in light_controls.wide.cpp.
  void apply_controls(LightSample& sample, const Vec3& position, const LightPath* path) const;
  // `weight` is the ray's against light samples.
  Float controlled_weight(Float weight, Int controls, const LightPath* path) const;
  Color shade(Int controls, const Ray& ray, Float distance, Mask lanes, const LightPath* path) const;
  Mask is_receiver(Int receivers, Int part) const;

  const LightTables& tables_;
  const EnvironmentMap& environment_;
  const Geometry& geometry_;
  const Materials& materials_;
  LampTree lamps_;
  bool camera_sees_lamps_;
};

// The balance heuristic's weight for a sample of density `own`, where the other strategy has `other`.
KILN_INLINE Float mis_weight(Float own, Float other) { return 1.0F / (1.0F + other / own); }

}  // namespace kiln::KILN_ISA
