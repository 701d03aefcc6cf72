#pragma once

#include <span>

#include "render/lights/environment_map.h"
#include "render/lights/light_tables.h"

namespace kiln::KILN_ISA {

// One for each patch.
std::vector<PatchDistribution> fit_patch_distributions(const EnvironmentMap& environment,
                                                       std::span<const Patch> patches);

// One axis of a PatchDistribution. Places are from 0 to 1 along it.
class QuarterDistribution {
 public:
  KILN_INLINE explicit QuarterDistribution(const Quad& chances) : ends_(chances.xyz) {}

  KILN_INLINE Float place(Float random) const {
    const Quarter quarter = quarter_past(ends_, random);
    return (quarter.index + reuse(random, quarter.start, quarter.chance)) * 0.25F;
  }

  KILN_INLINE Float density(Float place) const { return 4.0F * quarter_past({0.25F, 0.5F, 0.75F}, place).chance; }

 private:
  struct Quarter {
    Float index, start, chance;
  };

  KILN_INLINE Quarter quarter_past(const Vec3& limits, Float value) const {
    const auto pick = [&](Float first, Float second, Float third, Float fourth) {
      return select(value < limits.y, select(value < limits.x, first, second), select(value < limits.z, third, fourth));
    };
    const Float start = pick(0.0F, ends_.x, ends_.y, ends_.z);
    return {pick(0.0F, 1.0F, 2.0F, 3.0F), start, pick(ends_.x, ends_.y, ends_.z, 1.0F) - start};
  }

  Vec3 ends_;
};

}  // namespace kiln::KILN_ISA
