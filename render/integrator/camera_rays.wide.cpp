#include "render/integrator/camera_rays.h"

#include "scene/finite.h"

namespace kiln::KILN_ISA {
namespace {

// The cosine and the sine.
KILN_INLINE Vec2 at_angle(Float radians) { return on_circle(radians * (0.5F / kPi)); }

KILN_INLINE Float tan(Float radians) {
  const Vec2 point = at_angle(radians);
  return point.y / point.x;
}

// Its value and its slope.
KILN_INLINE Vec2 polynomial_at(const Camera& camera, Float radius) {
  Vec2 sums{0.0F, 0.0F};
  for (size_t power = camera.polynomial.size(); power-- > 0;) {
    sums = {fma(sums.x, radius, camera.polynomial[power]), fma(sums.y, radius, sums.x)};
  }
  return sums;
}

Vec3 fisheye_direction(const Camera& camera, const Vec2& film) {
  const Float radius = sqrt(fma(film.x, film.x, film.y * film.y));
  const bool equisolid = camera.projection == Projection::kEquisolid;
  const Float angle = equisolid ? kPi - 2.0F * acos(min(0.5F * radius, 1.0F)) : polynomial_at(camera, radius).x;
  const Mask inside = equisolid ? radius <= 2 * std::sin(camera.widest_angle / 2) : abs(angle) <= camera.widest_angle;
  const Vec2 tilt = at_angle(angle);
  const Vec3 outwards = normalize({film.x, film.y, 0.0F});
  return select(inside, Vec3(outwards.x * tilt.y, outwards.y * tilt.y, -tilt.x), Vec3(0.0F));
}

Vec2 fisheye_point(const Camera& camera, const Vec3& direction) {
  constexpr int kNewtonSteps = 12;
  const Float angle = atan2(sqrt(fma(direction.x, direction.x, direction.y * direction.y)), -direction.z);
  Float radius = 2.0F * at_angle(0.5F * angle).y;
  for (int step = 0; step < kNewtonSteps && camera.projection == Projection::kPolynomial; ++step) {
    const auto [value, slope] = polynomial_at(camera, radius);
    radius += select(abs(slope) > 1e-6F, (angle - value) / slope, 0.0F);
  }
  const Vec3 outwards = normalize({direction.x, direction.y, 0.0F});
  return {outwards.x * radius, outwards.y * radius};
}

Vec3 panorama_direction(const Camera& camera, const Vec2& film) {
  const Vec2 longitude = at_angle(film.x);
  switch (camera.projection) {
    case Projection::kEquirectangular: {
      const Vec2 latitude = at_angle(film.y);
      return {longitude.y * latitude.x, latitude.y, -longitude.x * latitude.x};
    }
    case Projection::kCubemapFace:
      return normalize({tan(film.x), tan(film.y), -1.0F});
    case Projection::kCylindrical:
      return normalize({longitude.y, film.y, -longitude.x});
    default:
      return fisheye_direction(camera, film);
  }
}

}  // namespace

Float shutter_time(const Shutter& shutter, Size frame, Int row, Float random) {
  Float time = random;
  if (const std::vector<float>& quantiles = shutter.quantiles; !quantiles.empty()) {
    const TimeSegment segment(random, static_cast<int32_t>(quantiles.size() - 1));
    time = segment.blend(gather(quantiles.data(), segment.before), gather(quantiles.data(), segment.after));
  }
  const Float down = (to_float(row) + 0.5F) / static_cast<float>(frame.height);
  return clamp(fma(time, shutter.row_exposure, down * (1 - shutter.row_exposure)), 0.0F, kBelowOne);
}

MovedCamera::MovedCamera(const Camera& camera, Float time) {
  constexpr auto kNumbers = static_cast<int32_t>(scalars_in<CameraStep>());
  const TimeSegment segment(time, static_cast<int32_t>(camera.motion.size() - 1));
  const auto number = [&](int nth) {
    const float* first = floats_of(camera.motion).data() + nth;
    return mix(gather(first, segment.before * kNumbers), gather(first, segment.after * kNumbers), segment.share);
  };
  const auto column = [&](int nth) { return Vec3(number(3 * nth), number(3 * nth + 1), number(3 * nth + 2)); };
  axes = {column(0), column(1), column(2)};
  position = column(3);
  film_scale = number(kNumbers - 1) / camera.half_height;
}

// Each direction has a lens of its own, at right angles to it, so what is sharp lies on a sphere.
Ray panorama_ray(const Camera& camera, const Vec2& film, const Vec2& aperture) {
  const Vec3 direction = panorama_direction(camera, film);
  if (camera.aperture_radius == 0) return {Vec3(0.0F), direction};
  const Vec3 origin = Frame::around(direction, {0.0F, 0.0F, -1.0F}).to_world({aperture.x, aperture.y, 0.0F});
  const Ray pinhole{Vec3(0.0F), direction};
  return {origin, select(sees_anything(pinhole), direction * camera.focus_distance - origin, direction)};
}

Vec2 panorama_point(const Camera& camera, const Vec3& direction) {
  const Float longitude = atan2(direction.x, -direction.z);
  const Float level = sqrt(fma(direction.x, direction.x, direction.z * direction.z));
  switch (camera.projection) {
    case Projection::kEquirectangular:
      return {longitude, atan2(direction.y, level)};
    case Projection::kCubemapFace:
      return {longitude, atan2(direction.y, -direction.z)};
    case Projection::kCylindrical:
      return {longitude, direction.y / max(level, 1e-12F)};
    default:
      return fisheye_point(camera, direction);
  }
}

// One random number says how far round the rim, and the other how far out towards it.
Vec2 sample_blades(const Camera& camera, const Vec2& random) {
  const auto blades = static_cast<float>(camera.blades);
  const Float side = floor(random.x * blades);
  const Float along = random.x * blades - side;
  const auto corner = [&](Float nth) { return on_circle(nth / blades + camera.blade_rotation / (2 * kPi)); };
  const Vec2 from = corner(side - 0.5F);
  const Vec2 to = corner(side + 0.5F);
  const Float reach = sqrt(random.y);
  return {mix(from.x, to.x, along) * reach, mix(from.y, to.y, along) * reach};
}

}  // namespace kiln::KILN_ISA
