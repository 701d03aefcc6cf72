#pragma once

#include "render/lights/light_sampler.h"

namespace kiln::KILN_ISA {

// Path guiding: sends a share of a surface's rays towards the guiding targets that it can see.
class PathGuide {
 public:
  // `spread` is the share of the surface's light that comes from all round, and not from a glossy lobe.
  PathGuide(std::span<const GuidingTarget> spots, const GuidingCell& guiding, const Receiver& receiver, Float spread);

  bool is_idle() const { return count_ == 0; }
  // Of a ray being left to the BSDF.
  Float unguided_chance() const { return unguided_chance_; }

  struct Aim {
    Vec3 direction;
    Int guiding_target;
  };
  // For the lanes where random.x is at least unguided_chance().
  Aim aim(const Vec2& random) const;
  // Of aiming in a direction, for each steradian. Over the sphere, it sums to 1 - unguided_chance().
  Float density(const Vec3& direction) const;

 private:
  struct Cone {
    Vec3 axis;
    Float cap;  // 1 - cos(its radius)
    Float chance;
  };

  std::array<Cone, GuidingCache::kMaxGuidingTargets> cones_;
  int count_;
  Float unguided_chance_ = 1.0F;
};

}  // namespace kiln::KILN_ISA
