#include "shaders/closures/closures.h"

#include "core/wide_sampling.h"

namespace kiln::KILN_ISA {

void Closures::begin(const ShadingPoint& point, const Options& /*options*/) {
  lanes_ = Mask::every(false);
  face_normal_ = point.face_normal;
  weight_ = Color(0.0F);
  normal_ = point.normal;
}

void Closures::add_diffuse(Mask lanes, const Color& weight, const Vec3& normal) {
  lanes &= max_component(weight) > 0.0F;
  lanes_ |= lanes;
  weight_ = select(lanes, weight_ + weight, weight_);
  normal_ = select(lanes, normal, normal_);
}

void Closures::scale(Mask lanes, Float factor) { weight_ = select(lanes, weight_ * factor, weight_); }

Closures::Scatter Closures::evaluate(const Vec3& light, Int hidden_from) const {
  const Float density = select(dot(light, face_normal_) > 0.0F, max(dot(light, normal_), 0.0F) * (1 / kPi), 0.0F);
  return {weight_ * select((hidden_from & kDiffuseRay) == 0, density, 0.0F), density};
}

Closures::Sample Closures::sample(const Vec2& random) const {
  return {Frame::around(normal_).to_world(cosine_direction(sample_disc(random))), lanes_, kDiffuseRay | kReflectionRay};
}

}  // namespace kiln::KILN_ISA
