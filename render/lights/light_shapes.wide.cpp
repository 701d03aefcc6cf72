#include "render/lights/light_shapes.h"

#include <bit>

#include "core/wide_sampling.h"

namespace kiln::KILN_ISA {

KILN_RECORD(AreaLight, centre, is_round, half_width, spread_cotangent, half_height, spread_gain, radiance, controls,
            sampled_by_solid_angle, unused);
KILN_RECORD(PointLight, position, cone_scale, axis, cone_offset, intensity, inverse_range);
KILN_RECORD(SphereLight, centre, radius, intensity, soft_falloff, axis, cone_cosine, across, cone_scale, up,
            smooth_edge, controls, unused);
KILN_RECORD(Sun, direction, cap, radiance, controls);

namespace {

constexpr float kTiny = 1e-30F;

// The same record in every lane.
template <class Record>
KILN_INLINE Lanes<Record> broadcast(const Record& record) {
  const auto numbers = std::bit_cast<std::array<int32_t, sizeof(Record) / 4>>(record);
  std::array<Float, sizeof(Record) / 4> words;
  for (size_t i = 0; i < words.size(); ++i) words[i] = as<Float>(Int(numbers[i]));
  return records::Layout<Record>::read(words.data());
}

KILN_INLINE Float area_multiple(const Lanes<AreaLight>& light) { return select(light.is_round != 0, Float(kPi), 4.0F); }

KILN_INLINE Mask needs_view(const Lanes<AreaLight>& light) {
  return (light.spread_cotangent > 0.0F) | (light.sampled_by_solid_angle != 0);
}

// The rectangle of an area light that its spread lets a point see. Lengths are in the light's plane, from the point's
// foot there, as multiples of the point's height.
class AreaView {
 public:
  KILN_INLINE AreaView(const Lanes<AreaLight>& light, const Vec3& position, Mask lanes) : light_(light) {
    const Float half_width = length(light.half_width);
    const Float half_height = length(light.half_height);
    const Vec3 across = light.half_width / half_width;
    const Vec3 up = light.half_height / half_height;
    axes_ = {across, up, cross(across, up)};
    const Vec3 centre = axes_.to_local(light.centre - position);
    const Float scale = -1.0F / centre.z;
    centre_ = {centre.x * scale, centre.y * scale};
    half_ = {half_width * scale, half_height * scale};
    const Float reach = 1.0F / light.spread_cotangent;
    low_ = {max(centre_.x - half_.x, -reach), max(centre_.y - half_.y, -reach)};
    size_ = {max(min(centre_.x + half_.x, reach) - low_.x, 0.0F), max(min(centre_.y + half_.y, reach) - low_.y, 0.0F)};
    share_ = size_.x * size_.y / (half_.x * half_.y * area_multiple(light));
    lanes &= centre.z < 0.0F;
    clipped_ = lanes & (light.spread_cotangent > 0.0F) & (share_ < 1.0F);

    // From afar, sampling by area is as good, and cheaper.
    const Float distance_squared = square(fma(size_.x, 0.5F, low_.x)) + square(fma(size_.y, 0.5F, low_.y)) + 1.0F;
    by_angle_ = lanes & (light.sampled_by_solid_angle != 0) & (clipped_ | (light.is_round == 0)) &
                (square(size_.x) + square(size_.y) > 0.25F * distance_squared);
    if (!any(by_angle_)) return;
    angle_before_ = angle_up_to(low_.x);
    solid_angle_ = angle_up_to(low_.x + size_.x) - angle_before_;
    // A smaller one is lost in the rounding of that difference.
    by_angle_ &= solid_angle_ > 2e-3F;
  }

  // Where points come from this rectangle, and not from the whole light.
  Mask is_used() const { return clipped_ | by_angle_; }

  // As multiples of the light's half width and height.
  KILN_INLINE Vec2 sample(const Vec2& random) const {
    Vec2 at{fma(size_.x, random.x, low_.x), fma(size_.y, random.y, low_.y)};
    if (any(by_angle_)) {
      const Vec2 even = sample_by_angle(random);
      at = {select(by_angle_, even.x, at.x), select(by_angle_, even.y, at.y)};
    }
    return {(at.x - centre_.x) / half_.x, (at.y - centre_.y) / half_.y};
  }

  // It is given the density of points that are drawn evenly over the whole light.
  KILN_INLINE Float density(Float even) const {
    const Float own = select(by_angle_, 1.0F / solid_angle_, select(share_ > 0.0F, even / share_, 0.0F));
    return select(is_used() & (even > 0.0F), own, even);
  }

  KILN_INLINE Float fade(const Vec3& direction) const {
    const Vec3 local = axes_.to_local(direction);
    const Float tangent = sqrt(square(local.x) + square(local.y)) / max(abs(local.z), 1e-15F);
    return light_.spread_gain * max(1.0F - tangent * light_.spread_cotangent, 0.0F);
  }

 private:
  KILN_INLINE static Float sine_at(Float along, Float distance_squared) {
    return along / sqrt(fma(along, along, distance_squared));
  }
  KILN_INLINE static Float tangent_of(Float sine) { return sine / sqrt(max((1.0F - sine) * (1.0F + sine), 1e-14F)); }

  // The signed solid angle of the rectangle's rows, from the foot to `x`.
  KILN_INLINE Float angle_up_to(Float x) const {
    const auto corner = [&](Float y) { return atan(x * sine_at(y, fma(x, x, 1.0F))); };
    return corner(low_.y + size_.y) - corner(low_.y);
  }

  // Urena et al. 2013, "An area-preserving parametrization for spherical rectangles". With s the sine at x, and b and t
  // those at the bottom and top, angle_up_to() is asin(s t) - asin(s b), which is solved here for s.
  KILN_INLINE Vec2 sample_by_angle(const Vec2& random) const {
    const Float high = low_.y + size_.y;
    const Float bottom = sine_at(low_.y, 1.0F);
    const Vec2 turn = on_circle(fma(random.x, solid_angle_, angle_before_) * (0.5F / kPi));
    const Float sine = turn.y / sqrt(square(sine_at(high, 1.0F) - bottom * turn.x) + square(bottom * turn.y) + kTiny);
    const Float x = clamp(tangent_of(sine), low_.x, low_.x + size_.x);
    const Float column = fma(x, x, 1.0F);
    const Float y = sqrt(column) * tangent_of(mix(sine_at(low_.y, column), sine_at(high, column), random.y));
    return {x, clamp(y, low_.y, high)};
  }

  const Lanes<AreaLight>& light_;
  Frame axes_;
  Vec2 centre_, half_;  // of the whole light
  Vec2 low_, size_;
  Float share_;  // of the light's area
  Mask clipped_, by_angle_;
  Float angle_before_ = 0.0F, solid_angle_ = 1.0F;
};

// A sphere light, as seen from a point.
class SphereView {
 public:
  KILN_INLINE SphereView(const Lanes<SphereLight>& light, const Vec3& position)
      : light_(light),
        distance_(max(length(light.centre - position), 1e-15F)),
        towards_(select(distance_ > 1e-15F, (light.centre - position) / distance_, Vec3(0.0F, 0.0F, 1.0F))),
        is_disc_((light.soft_falloff != 0) | (light.radius == 0.0F)),
        is_inside_((distance_ <= light.radius) & !is_disc_) {
    const Float sine_squared = square(light.radius / distance_);
    cap_ = select(is_inside_, 2.0F, sine_squared / (1.0F + safe_sqrt(1.0F - sine_squared)));
  }

  KILN_INLINE Vec3 sample(const Vec2& random) const {
    const Vec2 disc = sample_disc(random);
    const Vec3 on_disc = normalize({disc.x * light_.radius, disc.y * light_.radius, distance_});
    return Frame::around(towards_).to_world(select(is_disc_, on_disc, cap_direction(disc, cap_)));
  }

  // For a point, the radiance is the irradiance and the density is 1.
  KILN_INLINE LampHit meet(const Vec3& direction) const {
    const Float cosine = dot(direction, towards_);
    const Vec3 aside = fma(direction, -cosine, towards_);
    const Float radius_squared = square(light_.radius);
    const Float to_disc = distance_ / cosine;
    const Float slack = radius_squared - dot(aside, aside) * square(select(is_disc_, to_disc, distance_));
    const Float to_sphere = fma(distance_, cosine, safe_sqrt(slack) * select(is_inside_, Float(1.0F), -1.0F));
    const Mask is_point = light_.radius == 0.0F;
    const Float area = kPi * radius_squared;
    const Float density = select(is_disc_, square(to_disc) / (area * cosine), 1.0F / (2 * kPi * cap_));
    return {is_inside_ | ((cosine > 0.0F) & (slack >= 0.0F)), select(is_disc_, to_disc, to_sphere),
            light_.intensity * (select(is_inside_, 1.0F, cone(direction)) / select(is_point, square(distance_), area)),
            select(is_point, 1.0F, density)};
  }

 private:
  KILN_INLINE Float cone(const Vec3& direction) const {
    const Vec3 local(dot(light_.across, direction), dot(light_.up, direction), dot(light_.axis, direction));
    const Float within = saturate((-normalize(local).z - light_.cone_cosine) * light_.cone_scale);
    return square(within) * select(light_.smooth_edge != 0, fma(within, -2.0F, 3.0F), 1.0F);
  }

  const Lanes<SphereLight>& light_;
  Float distance_;
  Vec3 towards_;
  Mask is_disc_, is_inside_;
  Float cap_;
};

}  // namespace

LightSample sample_light(const AreaLight* lights, Int index, const Vec3& position, const Vec2& random, Mask lanes) {
  const Lanes<AreaLight> light = gather_records(lights, index);
  const Mask round = light.is_round != 0;
  Vec2 at{fma(random.x, 2.0F, -1.0F), fma(random.y, 2.0F, -1.0F)};
  const auto move_to = [&](Mask moved, const Vec2& to) { at = {select(moved, to.x, at.x), select(moved, to.y, at.y)}; };
  if (any(round)) move_to(round, sample_disc(random));

  std::optional<AreaView> view;
  if (any(lanes & needs_view(light))) {
    view.emplace(light, position, lanes);
    move_to(view->is_used(), view->sample(random));
  }
  LightSample sample = sample_flat({light.centre, light.half_width, light.half_height, 1.0F}, at, area_multiple(light),
                                   light.radiance, Mask::every(false), position);
  sample.controls = light.controls;
  if (view) {
    const Mask misses = round & view->is_used() & (square(at.x) + square(at.y) > 1.0F);
    sample.density = select(misses, 0.0F, view->density(sample.density));
    sample.radiance = sample.radiance * view->fade(sample.direction);
  }
  return sample;
}

LampHit intersect_light(const AreaLight& light, const Ray& ray, Float length, Mask lanes) {
  const Lanes<AreaLight> wide = broadcast(light);
  const Vec3& first = wide.half_width;
  const Vec3& second = wide.half_height;
  const Vec3 across = cross(first, second);
  const Vec3 from_centre = ray.origin - wide.centre;
  const Float seen = -dot(across, ray.direction);
  const Float distance = dot(across, from_centre) / seen;
  const Vec3 point = fma(ray.direction, distance, from_centre);
  const Float x = square(dot(point, first) / dot(first, first));
  const Float y = square(dot(point, second) / dot(second, second));
  lanes &=
      (seen > 0.0F) & (distance > 0.0F) & (distance < length) & ((light.is_round != 0 ? x + y : max(x, y)) <= 1.0F);
  LampHit hit{lanes, distance, wide.radiance, square(distance) / (seen * area_multiple(wide))};
  if (any(lanes & needs_view(wide))) {
    const AreaView view(wide, ray.origin, lanes);
    hit.density = view.density(hit.density);
    hit.radiance = hit.radiance * view.fade(ray.direction);
  }
  return hit;
}

LightSample sample_light(const PointLight* lights, Int index, const Vec3& position) {
  const Lanes<PointLight> light = gather_records(lights, index);
  const Vec3 to = light.position - position;
  const Float distance = max(length(to), 1e-15F);
  const Vec3 direction = to / distance;
  const Float cone = saturate(light.cone_offset - dot(light.axis, direction) * light.cone_scale);
  // KHR_lights_punctual's fade towards the range.
  const Float in_range = max(1.0F - square(square(distance * light.inverse_range)), 0.0F);
  return {direction, distance * kShadowReach, light.intensity * (square(cone / distance) * in_range), 1.0F,
          Mask::every(true)};
}

LightSample sample_light(const SphereLight* lights, Int index, const Vec3& position, const Vec2& random) {
  const Lanes<SphereLight> light = gather_records(lights, index);
  const SphereView view(light, position);
  const Vec3 direction = view.sample(random);
  const LampHit hit = view.meet(direction);
  return {direction,     max(hit.distance, 0.0F) * kShadowReach, hit.radiance, hit.density, light.radius == 0.0F,
          light.controls};
}

LampHit intersect_light(const SphereLight& light, const Ray& ray, Float length, Mask lanes) {
  const Lanes<SphereLight> wide = broadcast(light);
  LampHit hit = SphereView(wide, ray.origin).meet(ray.direction);
  hit.lanes &= lanes & (hit.distance < length);
  return hit;
}

LightSample sample_light(const Sun* suns, Int index, const Vec2& random) {
  const Lanes<Sun> sun = gather_records(suns, index);
  const Mask point = sun.cap == 0.0F;
  return {Frame::around(sun.direction).to_world(cap_direction(sample_disc(random), sun.cap)),
          kInfinity,
          sun.radiance,
          select(point, 1.0F, 1.0F / (2 * kPi * sun.cap)),
          point,
          sun.controls};
}

}  // namespace kiln::KILN_ISA
