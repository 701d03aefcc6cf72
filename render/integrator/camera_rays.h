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

// `at` is in pixels from the frame's top left corner, and `lens` is a random pair.
KILN_INLINE Ray camera_ray(const Camera& camera, Size frame, const Vec2& at, const Vec2& lens) {
  const glm::vec2 pixel = camera.stretch * film_pixel(camera, frame);
  const Float x = (at.x - 0.5F * static_cast<float>(frame.width)) * pixel.x + camera.shift.x;
  const Float y = (0.5F * static_cast<float>(frame.height) - at.y) * pixel.y + camera.shift.y;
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
  const Frame axes = axes_of(camera);
  return {axes.to_world(local.origin) + camera.transform[3], normalize(axes.to_world(local.direction))};
}

// Outside a fisheye's circle, camera_ray() gives none.
KILN_INLINE Mask sees_anything(const Ray& ray) { return dot(ray.direction, ray.direction) != 0.0F; }

// How much depth a camera's ray gains with each metre. In a panorama, depth is distance.
KILN_INLINE Float depth_along(const Camera& camera, const Vec3& direction) {
  return camera.projection == Projection::kPlanar ? -dot(direction, camera.transform[2]) : 1.0F;
}

// The stretch of a ray that counts.
struct RayRange {
  Float start = 0.0F, end = kInfinity;
};

KILN_INLINE RayRange clipped_range(const Camera& camera, const Vec3& direction) {
  if (camera.near == 0 && !camera.far) return {};
  const Float metres = 1.0F / depth_along(camera, direction);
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
