#pragma once

// Points on lights, and where rays meet them. None of this knows what a light's controls allow.

#include "render/geometry/ray_caster.h"
#include "render/lights/light_tables.h"

namespace kiln::KILN_ISA {

struct LightSample {
  Vec3 direction;
  Float length;  // of a shadow ray that stops just short of the light
  Color radiance;
  Float density;  // for each steradian, or a plain chance for a point; zero if there is no sample
  Mask exact;     // no BSDF sample can find this light
  Int controls = LightControls::kFree;
  // From its controls, once they have been applied.
  Int hidden_from = 0, blockers = 0;
};

// A shadow ray goes this share of the way, so that it clears whatever its light is mounted on.
inline constexpr float kShadowReach = 0.99999F;

// A point that was drawn evenly over a flat light, at multiples of its edges. The light's area is a multiple of theirs.
KILN_INLINE LightSample sample_flat(const SurfaceReader::WorldTriangle& light, const Vec2& at, Float area_multiple,
                                    const Color& radiance, Mask two_sided, const Vec3& position) {
  const auto& [origin, first, second, handedness] = light;
  const Vec3 to = fma(first, at.x, fma(second, at.y, origin - position));
  const Float distance = length(to);
  const Vec3 direction = to / max(distance, 1e-30F);
  const Vec3 across = cross(first, second);
  Float seen = -dot(across, direction) * handedness;
  seen = select(two_sided, abs(seen), seen);
  // The ray stops short by the rounding of the light's plane, which a slanting ray takes longer to cross.
  const Float margin = dot(abs(across), abs(origin) + abs(first) + abs(second)) * 0x1p-20F / max(abs(seen), 1e-30F);
  return {direction, max(fma(distance, kShadowReach, -margin), 0.0F), radiance,
          select(seen > 0.0F, square(distance) / (seen * area_multiple), 0.0F), Mask::every(false)};
}

LightSample sample_light(const AreaLight* lights, Int index, const Vec3& position, const Vec2& random, Mask lanes);
LightSample sample_light(const PointLight* lights, Int index, const Vec3& position);
LightSample sample_light(const SphereLight* lights, Int index, const Vec3& position, const Vec2& random);
LightSample sample_light(const Sun* suns, Int index, const Vec2& random);

// The rest is set only in the lanes that meet the light.
struct LampHit {
  Mask lanes;
  Float distance;
  Color radiance;
  Float density;  // of sample_light() giving the ray's direction
};
LampHit intersect_light(const AreaLight& light, const Ray& ray, Float length, Mask lanes);
LampHit intersect_light(const SphereLight& light, const Ray& ray, Float length, Mask lanes);

}  // namespace kiln::KILN_ISA
