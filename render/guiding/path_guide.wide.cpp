#include "render/guiding/path_guide.h"

namespace kiln::KILN_ISA {
namespace {

// Floats cannot tell what lies inside a narrower cone.
constexpr float kLeastCap = 1e-5F;
// Guided rays for each unguided one. It bounds the harm of a wrong guess.
constexpr float kGreatestOdds = 2.5F;

}  // namespace

PathGuide::PathGuide(std::span<const GuidingTarget> spots, const GuidingCell& guiding, const Receiver& receiver,
                     Float spread)
    : count_(static_cast<int>(spots.size())) {
  if (is_idle()) return;
  Float odds = 0.0F;
  for (int i = 0; i < count_; ++i) {
    const Vec3 to = Vec3(spots[i].centre) - receiver.position;
    const Float inverse_distance = 1.0F / length(to);
    const Float sine = inverse_distance * spots[i].radius;
    Cone& cone = cones_[i];
    const Mask outside = sine < 1.0F;
    cone.axis = select(outside, to * inverse_distance, Vec3(0.0F, 0.0F, 1.0F));
    cone.cap = select(outside, max(square(sine) / (1.0F + safe_sqrt(1.0F - square(sine))), kLeastCap), 1.0F);
    // What a diffuse surface would send there anyway, times the boost.
    const Float facing = max(fma(sine, 0.3F, dot(cone.axis, receiver.normal)), 0.0F);
    const Float boost = guiding.weight(GuidingCache::kFirstGuidingTarget + i) * (spots[i].boost / UINT8_MAX) - 1.0F;
    cone.chance = select(outside, 2.0F * cone.cap * facing * max(boost, 0.0F) * spread, 0.0F);
    odds += cone.chance;
  }
  unguided_chance_ = 1.0F / (1.0F + min(odds, kGreatestOdds));
  const Float scale = select(odds > 0.0F, (1.0F - unguided_chance_) / odds, 0.0F);
  for (int i = 0; i < count_; ++i) cones_[i].chance *= scale;
}

PathGuide::Aim PathGuide::aim(const Vec2& random) const {
  Cone chosen = cones_[0];
  Int index = 0;
  Float start = unguided_chance_;
  Float end = start + chosen.chance;
  for (int i = 1; i < count_; ++i) {
    const Cone& cone = cones_[i];
    const Mask later = (end <= random.x) & (cone.chance > 0.0F);
    chosen = {select(later, cone.axis, chosen.axis), select(later, cone.cap, chosen.cap),
              select(later, cone.chance, chosen.chance)};
    index = select(later, i, index);
    start = select(later, end, start);
    end += cone.chance;
  }
  const Vec2 disc = sample_disc({reuse(random.x, start, chosen.chance), random.y});
  return {Frame::around(chosen.axis).to_world(cap_direction(disc, chosen.cap)), index};
}

Float PathGuide::density(const Vec3& direction) const {
  Float sum = 0.0F;
  for (int i = 0; i < count_; ++i) {
    const Cone& cone = cones_[i];
    const Vec3 off_axis = direction - cone.axis;
    sum += select(dot(off_axis, off_axis) <= 2.0F * cone.cap, cone.chance / cone.cap, 0.0F);
  }
  return sum * (0.5F / kPi);
}

}  // namespace kiln::KILN_ISA
