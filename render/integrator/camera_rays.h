#pragma once

#include "core/wide_sampling.h"
#include "render/geometry/ray_caster.h"

namespace kiln::KILN_ISA {

// How wide a pixel is on the film, before that is stretched.
inline float film_pixel(const Camera& camera, Size frame) {
  return 2 * camera.half_height / static_cast<float>(frame.height);
}

KILN_INLINE Frame axes_of(const Camera& camera) {
  return {camera.transform[0], camera.transform[1], camera.transform[2]};
}

// These three are in the camera's space. A point of the film that sees nothing gives a ray with no direction.
Ray panorama_ray(const Camera& camera, const Vec2& film, const Vec2& aperture);
Vec2 panorama_point(const Camera& camera, const Vec3& direction);
// In a polygon whose corners are on the unit circle.
Vec2 sample_blades(const Camera& camera, const Vec2& random);

// The time of a path that starts in this row of pixels.
Float shutter_time(const Shutter& shutter, Size frame, Int row, Float random);

// Where a camera that moves is at each lane's time.
struct MovedCamera {
  MovedCamera(const Camera& camera, Float time);

  Frame axes;
  Vec3 position;
  Float film_scale;  // its half height then, over its usual one
};

// `at` is in pixels from the frame's top left corner, and `lens` is a random pair.
KILN_INLINE Ray camera_ray(const Camera& camera, Size frame, const Vec2& at, const Vec2& lens, Float time = 0.0F) {
  const glm::vec2 pixel = camera.stretch * film_pixel(camera, frame);
  Float x = (at.x - 0.5F * static_cast<float>(frame.width)) * pixel.x + camera.shift.x;
  Float y = (0.5F * static_cast<float>(frame.height) - at.y) * pixel.y + camera.shift.y;
  Frame axes = axes_of(camera);
  Vec3 position(camera.transform[3]);
  if (!camera.motion.empty()) {
    const MovedCamera moved(camera, time);
    axes = moved.axes;
    position = moved.position;
    x *= moved.film_scale;
    y *= moved.film_scale;
  }
  Vec2 aperture{0.0F, 0.0F};
  if (camera.aperture_radius > 0) {
    const Vec2 unit = camera.blades >= 3 ? sample_blades(camera, lens) : sample_disc(lens);
    aperture = {unit.x * (camera.aperture_radius / camera.aperture_ratio), unit.y * camera.aperture_radius};
  }
  Ray local = camera.orthographic ? Ray{{x, y, 0.0F}, {0.0F, 0.0F, -1.0F}} : Ray{Vec3(0.0F), {x, y, -1.0F}};
  if (camera.projection != Projection::kPlanar) {
    local = panorama_ray(camera, {x, y}, aperture);
  } else if (camera.aperture_radius > 0) {
    const Vec3 shift(aperture.x, aperture.y, 0.0F);
    local = {local.origin + shift, local.direction * camera.focus_distance - shift};
  }
  return {axes.to_world(local.origin) + position, normalize(axes.to_world(local.direction)), time};
}

// Outside a fisheye's circle, camera_ray() gives none.
KILN_INLINE Mask sees_anything(const Ray& ray) { return dot(ray.direction, ray.direction) != 0.0F; }

// How much depth a camera's ray gains with each metre. In a panorama, depth is distance.
KILN_INLINE Float depth_along(const Camera& camera, const Vec3& direction, Float time) {
  if (camera.projection != Projection::kPlanar) return 1.0F;
  return -dot(direction, camera.motion.empty() ? Vec3(camera.transform[2]) : MovedCamera(camera, time).axes.normal);
}

// The stretch of a ray that counts.
struct RayRange {
  Float start = 0.0F, end = kInfinity;
};

KILN_INLINE RayRange clipped_range(const Camera& camera, const Vec3& direction, Float time) {
  if (camera.near == 0 && !camera.far) return {};
  const Float metres = 1.0F / depth_along(camera, direction, time);
  return {metres * camera.near, metres * camera.far.value_or(kInfinity)};
}

// In metres, at this distance from the camera.
KILN_INLINE Float pixel_width(const Camera& camera, Size frame, Float distance) {
  return (camera.orthographic ? 1.0F : distance) * film_pixel(camera, frame);
}

// Where a point lies in the frame, from (0, 0) at its bottom left to (1, 1).
KILN_INLINE Vec2 window_point(const Camera& camera, Size frame, const Vec3& position) {
  const Vec3 local = axes_of(camera).to_local(position - camera.transform[3]);
  const Float nearness = camera.orthographic ? 1.0F : -1.0F / local.z;
  const Vec2 film = camera.projection == Projection::kPlanar ? Vec2{local.x * nearness, local.y * nearness}
                                                             : panorama_point(camera, normalize(local));
  const glm::vec2 scale = 1.0F / (camera.stretch * film_pixel(camera, frame) * glm::vec2(frame.width, frame.height));
  return {fma(film.x - camera.shift.x, scale.x, 0.5F), fma(film.y - camera.shift.y, scale.y, 0.5F)};
}

}  // namespace kiln::KILN_ISA
