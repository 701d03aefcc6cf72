#pragma once

#include "core/wide_sampling.h"
#include "render/geometry/ray_caster.h"

namespace kiln::KILN_ISA {

// `at` is in pixels from the frame's top left corner, and `lens` is a random pair.
KILN_INLINE Ray camera_ray(const Camera& camera, Size frame, const Vec2& at, const Vec2& lens) {
  const float pixel = 2 * camera.half_height / static_cast<float>(frame.height);
  const Float x = (at.x - 0.5F * static_cast<float>(frame.width)) * pixel;
  const Float y = (0.5F * static_cast<float>(frame.height) - at.y) * pixel;
  Ray local = camera.orthographic ? Ray{{x, y, 0.0F}, {0.0F, 0.0F, -1.0F}} : Ray{Vec3(0.0F), {x, y, -1.0F}};
  if (camera.aperture_radius > 0) {
    const Vec2 disc = sample_disc(lens);
    const Vec3 shift = Vec3(disc.x, disc.y, 0.0F) * camera.aperture_radius;
    local = {local.origin + shift, local.direction * camera.focus_distance - shift};
  }
  const Frame axes{camera.transform[0], camera.transform[1], camera.transform[2]};
  return {axes.to_world(local.origin) + camera.transform[3], normalize(axes.to_world(local.direction))};
}

// In metres, at this distance from the camera.
KILN_INLINE Float pixel_width(const Camera& camera, Size frame, Float distance) {
  return (camera.orthographic ? 1.0F : distance) * (2 * camera.half_height / static_cast<float>(frame.height));
}

// Where a point lies in the frame, from (0, 0) at its bottom left to (1, 1).
KILN_INLINE Vec2 window_point(const Camera& camera, Size frame, const Vec3& position) {
  const Frame axes{camera.transform[0], camera.transform[1], camera.transform[2]};
  const Vec3 local = axes.to_local(position - camera.transform[3]);
  const Float scale = 0.5F / (camera.half_height * (camera.orthographic ? 1.0F : -local.z));
  return {fma(local.x * scale, static_cast<float>(frame.height) / static_cast<float>(frame.width), 0.5F),
          fma(local.y, scale, 0.5F)};
}

}  // namespace kiln::KILN_ISA
