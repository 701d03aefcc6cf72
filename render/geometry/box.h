#pragma once

#include "render/geometry/ray_caster.h"
#include "scene/bounds.h"

namespace kiln::KILN_ISA {

// An upright box, which errs on the large side.
class Box {
 public:
  Box() = default;
  explicit Box(const Bounds& bounds) {
    const glm::dvec3 margin = (glm::max(glm::abs(bounds.low), glm::abs(bounds.high)) + bounds.radius()) * 1e-5;
    low_ = bounds.low - margin;
    high_ = bounds.high + margin;
  }

  // Rays, made ready to test against many boxes.
  struct Probe {
    Vec3 origin, inverse_direction;
    Float length;

    KILN_INLINE Probe(const Ray& ray, Float ray_length)
        : origin(ray.origin),
          inverse_direction(inverse(ray.direction.x), inverse(ray.direction.y), inverse(ray.direction.z)),
          length(ray_length) {}

    KILN_INLINE static Float inverse(Float x) { return 1.0F / copy_sign(max(abs(x), 1e-18F), x); }
  };

  KILN_INLINE Mask is_crossed(const Probe& probe) const {
    const Vec3 one = (Vec3(low_) - probe.origin) * probe.inverse_direction;
    const Vec3 other = (Vec3(high_) - probe.origin) * probe.inverse_direction;
    const Float enters = max(-min_component(max(-one, -other)), 0.0F);
    return enters <= min(min_component(max(one, other)) * 1.00001F, probe.length);
  }

 private:
  glm::vec3 low_{0}, high_{0};
};

}  // namespace kiln::KILN_ISA
