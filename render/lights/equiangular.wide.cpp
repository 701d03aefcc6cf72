#include "render/lights/equiangular.h"

#include "core/wide_sampling.h"
#include "render/lights/light_lanes.h"

namespace kiln::KILN_ISA {

KILN_RECORD(LightPivot, centre, radius, axis, cone_cosine, apex, intensity);

namespace {

// A cone that is any wider is nearly a plane, and then no cone at all.
constexpr float kWidestCosine = 0.02F;

LightPivot pivot_with_cone(const glm::vec3& centre, float radius, const glm::vec3& intensity, const glm::vec3& axis,
                           float cosine) {
  LightPivot pivot{.centre = centre, .radius = radius, .intensity = glm::dot(glm::abs(intensity), glm::vec3(1.0F / 3))};
  if (!(cosine >= 0)) return pivot;
  pivot.axis = axis;
  pivot.cone_cosine = std::clamp(cosine, kWidestCosine, 0.99999F);
  pivot.apex = centre - axis * (radius / std::sqrt(1 - pivot.cone_cosine * pivot.cone_cosine));
  return pivot;
}

float cosine_of(float cotangent) { return cotangent / std::hypot(cotangent, 1.0F); }

LightPivot pivot_for(const AreaLight& light) {
  const glm::vec3 across = glm::cross(light.half_width, light.half_height);
  return pivot_with_cone(light.centre, glm::length(light.half_width + light.half_height),
                         light.radiance * (2 * glm::length(across) * light.spread_gain), glm::normalize(across),
                         cosine_of(light.spread_cotangent));
}

LightPivot pivot_for(const PointLight& light) {
  const float cosine = light.cone_scale > 0 ? -light.cone_offset / light.cone_scale : -1;
  return pivot_with_cone(light.position, 0, light.intensity, light.axis, cosine);
}

// A scaled cone is an ellipse, and this is the circle round it.
LightPivot pivot_for(const SphereLight& light) {
  if (light.cone_cosine < 0) return pivot_with_cone(light.centre, light.radius, light.intensity, light.axis, -1);
  const float narrowing = std::min(glm::length(light.across), glm::length(light.up)) / glm::length(light.axis);
  const float cotangent = light.cone_cosine / std::sqrt(std::max(1 - light.cone_cosine * light.cone_cosine, 1e-12F));
  return pivot_with_cone(light.centre, light.radius, light.intensity, glm::normalize(light.axis),
                         cosine_of(cotangent * narrowing));
}

// A stretch of a ray, as seen from a pivot. Places on it are measured from its nearest point to that.
class PivotView {
 public:
  KILN_INLINE PivotView(const Lanes<LightPivot>& pivot, const EquiangularSampler::Stretch& stretch)
      : nearest_(dot(pivot.centre - stretch.origin, stretch.direction)),
        first_(stretch.start - nearest_),
        last_(stretch.end - nearest_) {
    const Vec3 foot = fma(stretch.direction, nearest_, stretch.origin);
    const Vec3 aside = pivot.centre - foot;
    gap_ = sqrt(dot(aside, aside) + square(pivot.radius) + 1e-12F);
    if (any(pivot.cone_cosine > 0.0F)) keep_to_cone(pivot, foot - pivot.apex, stretch.direction);
    angle_ = select(first_ < last_, atan2(gap_ * (last_ - first_), fma(first_, last_, square(gap_))), 0.0F);
  }

  // The integral of the inverse square.
  KILN_INLINE Float measure() const { return angle_ / gap_; }

  KILN_INLINE Float sample(Float random) const {
    const Vec2 turn = on_circle(random * angle_ * (0.5F / kPi));
    const Float place = gap_ * fma(first_, turn.x, gap_ * turn.y) / max(gap_ * turn.x - first_ * turn.y, 1e-30F);
    return nearest_ + clamp(place, first_, last_);
  }

  KILN_INLINE Float density(Float distance) const {
    const Mask within = (angle_ > 0.0F) & (distance >= nearest_ + first_) & (distance <= nearest_ + last_);
    return select(within, gap_ / (angle_ * (square(gap_) + square(distance - nearest_))), 0.0F);
  }

 private:
  // A line is within a double cone between the roots of a quadratic, or else outside them.
  KILN_INLINE void keep_to_cone(const Lanes<LightPivot>& pivot, const Vec3& from_apex, const Vec3& direction) {
    const Float narrowness = square(pivot.cone_cosine);
    const Float height = dot(from_apex, pivot.axis);
    const Float climb = dot(direction, pivot.axis);
    const Float a = square(climb) - narrowness;
    const Float b = height * climb - narrowness * dot(from_apex, direction);
    const Float discriminant = square(b) - a * (square(height) - narrowness * dot(from_apex, from_apex));
    const Float q = -b - copy_sign(safe_sqrt(discriminant) + 1e-20F, b);
    const Float one = q / copy_sign(max(abs(a), 1e-12F), a);
    const Float other = (square(height) - narrowness * dot(from_apex, from_apex)) / q;
    const Float low = min(one, other);
    const Float high = max(one, other);
    const Mask along = a >= 0.0F;
    const Mask meets = along | ((discriminant > 0.0F) & (fma(climb, 0.5F * (low + high), height) > 0.0F));
    const Float enters = select(along, select(climb > 0.0F, high, first_), low);
    const Float leaves = select(along, select(climb > 0.0F, last_, low), high);
    const Mask has_cone = pivot.cone_cosine > 0.0F;
    first_ = select(has_cone, max(first_, enters), first_);
    last_ = select(has_cone, select(meets, min(last_, leaves), first_), last_);
  }

  Float nearest_, first_, last_;
  Float gap_, angle_;
};

}  // namespace

EquiangularSampler::EquiangularSampler(const LightTables& tables, const LightSampler& lights)
    : tables_(tables), lights_(lights), pivots_(tables.clusters.size()) {
  for (const AreaLight& light : tables.area_lights) pivots_.push_back(pivot_for(light));
  for (const PointLight& light : tables.point_lights) pivots_.push_back(pivot_for(light));
  for (const SphereLight& light : tables.sphere_lights) pivots_.push_back(pivot_for(light));
  for (size_t i = 0; i < tables.clusters.size(); ++i) {
    const LightCluster& cluster = tables.clusters[i];
    if (cluster.is_near == 0) continue;
    has_lights_ = true;
    const int emitter = tables.slots[cluster.first_slot];
    if (emitter >= tables.first_area_light() && emitter < tables.first_sun() && tables.emitters[emitter].share == 1) {
      pivots_[i] = pivots_[tables.clusters.size() + emitter - tables.first_area_light()];
    } else {
      pivots_[i] = {.centre = cluster.centre,
                    .radius = cluster.radius,
                    .intensity = cluster.all_round + (cluster.forwards + cluster.backwards) / 4};
    }
  }
}

KILN_INLINE Int EquiangularSampler::pivot_of(Int emitter, Int cluster) const {
  const Mask is_lamp = (emitter >= tables_.first_area_light()) & (emitter < tables_.first_sun());
  return select(is_lamp, emitter + (static_cast<int>(tables_.clusters.size()) - tables_.first_area_light()), cluster);
}

EquiangularSampler::Sample EquiangularSampler::sample(Float time, const Stretch& stretch, const Vec2& for_light,
                                                      Float for_distance, Mask lanes) const {
  LightSampler::Weights weights;
  weights.clusters = static_cast<int>(tables_.clusters.size());
  weights.total = 0.0F;
  for (int i = 0; i < weights.clusters; ++i) {
    if (const LightPivot& one = pivots_[i]; one.intensity > 0) {
      const Lanes<LightPivot> pivot{one.centre, one.radius, one.axis, one.cone_cosine, one.apex, one.intensity};
      weights.total = fma(PivotView(pivot, stretch).measure(), one.intensity, weights.total);
    }
    weights.running[i] = weights.total;
  }
  Sample sample{lights_.choose(weights, for_light, time, lanes), 0.0F, 0.0F, weights.total};
  LightSampler::Choice& choice = sample.choice;
  if (!any(choice.chance > 0.0F)) return sample;
  const PivotView view(gather_records(pivots_.data(), pivot_of(choice.emitter, choice.cluster)), stretch);
  sample.distance = view.sample(for_distance);
  sample.density = choice.chance * view.density(sample.distance);
  choice.chance = select(sample.density > 0.0F, choice.chance, 0.0F);
  return sample;
}

Float EquiangularSampler::density(const Stretch& stretch, Float total, Int emitter, Float distance) const {
  const Lanes<Emitter> own = gather_records(tables_.emitters.data(), emitter);
  const Lanes<LightPivot> cluster = gather_records(pivots_.data(), own.cluster);
  const Mask is_chosen = (cluster.intensity > 0.0F) & (total > 0.0F) & (total < kInfinity);
  if (!any(is_chosen)) return 0.0F;
  const Float chance = own.share * cluster.intensity * PivotView(cluster, stretch).measure() / total;
  const PivotView view(gather_records(pivots_.data(), pivot_of(emitter, own.cluster)), stretch);
  return select(is_chosen, chance * view.density(distance), 0.0F);
}

}  // namespace kiln::KILN_ISA
