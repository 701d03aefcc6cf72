#pragma once

// The closures that scatter widely.

#include "shaders/closures/closure.h"

namespace kiln::KILN_ISA {

// A closure that is shadowed by its own bumps. Its shape has a `shadowing`.
template <class Shape, class Weights>
class DiffuseClosure : public ClosureOf<Shape, Weights> {
 public:
  void prepare(const Vec3& /*view*/) override {
    this->kinds_ = kDiffuseRay;
    is_bumped_ = any(this->lanes_ & this->shape_.shadowing.applies_to(this->shape_.normal));
  }

 protected:
  KILN_INLINE Float shadowed(Float value, const Vec3& light) const {
    return is_bumped_ ? value * this->shape_.shadowing.share(this->shape_.normal, light) : value;
  }

 private:
  bool is_bumped_ = false;
};

struct DiffuseLayer {
  Color weight;
  Float roughness = 0.0F;
  // What is left of the light each time that it bounces again among a rough surface's facets.
  Color bounce_color{0.0F};
};
void add_diffuse(const ClosureSite& site, const DiffuseLayer& layer);
// The same, on the far side.
void add_translucent(const ClosureSite& site, const Vec3& normal, const DiffuseLayer& layer);

// A layer of upright fibres. `weight` is scaled by its albedo.
void add_microfiber_sheen(const ClosureSite& site, const Color& weight, Float roughness);
Float microfiber_albedo(Float view_cosine, Float roughness);

}  // namespace kiln::KILN_ISA
