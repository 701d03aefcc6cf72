#pragma once

#include <optional>

#include "core/error.h"
#include "core/wide_sampling.h"
#include "render/lights/light_lanes.h"
#include "scene/scene.h"
#include "shaders/support/texels.h"

namespace kiln::KILN_ISA {

// Places on a map of latitude and longitude are fractions of its width and height, from its top left.
KILN_INLINE Vec2 map_place(const Vec3& direction) {
  const Float radius = sqrt(fma(direction.x, direction.x, direction.z * direction.z));
  return {fma(atan2(direction.z, direction.x), 0.5F / kPi, 0.5F), atan2(radius, direction.y) * (1 / kPi)};
}

// `level` is the direction's y.
KILN_INLINE Vec3 map_direction(Float across, Float level) {
  const Vec2 around = on_circle(across - 0.5F);
  const Float radius = safe_sqrt((1.0F - level) * (1.0F + level));
  return {around.x * radius, level, around.y * radius};
}

inline Bitmap float_bitmap(Blob blob) {
  Bitmap bitmap(std::move(blob));
  if (bitmap.format() != TexelFormat::kRgbaFloat) throw InputError("an environment map must hold floats");
  return bitmap;
}

// The radiance that arrives from infinitely far away.
class EnvironmentMap {
 public:
  EnvironmentMap(const Environment& environment, std::optional<Bitmap> map)
      : map_(std::move(map)), color_(environment.color), turns_(environment.rotation / (2 * kPi)) {}

  const std::optional<Bitmap>& map() const { return map_; }
  const glm::vec3& color() const { return color_; }

  // From a place in world space to the same place on the turned map.
  KILN_INLINE Vec2 turned(const Vec2& place) const { return {fract(place.x + turns_), place.y}; }

  KILN_INLINE Vec3 turned(const Vec3& direction) const {
    const Vec2 by = on_circle(turns_);
    return {direction.x * by.x - direction.z * by.y, direction.y, direction.x * by.y + direction.z * by.x};
  }

  [[gnu::flatten]] Color radiance_at(const Vec2& turned_place) const {
    if (!map_) return color_;
    const Size size = map_->size();
    const auto read = [&](Int index) __attribute__((always_inline)) { return float_texel(*map_, index).xyz; };
    return bilinear(neighbours(turned_place.x, size.width, Wrap::kRepeat),
                    neighbours(turned_place.y, size.height, Wrap::kClamp), size.width, read) *
           color_;
  }

  Color radiance(const Vec3& direction) const { return map_ ? radiance_at(turned(map_place(direction))) : color_; }

 private:
  std::optional<Bitmap> map_;
  glm::vec3 color_;
  float turns_;
};

struct PatchPoint {
  Vec3 direction;
  Color radiance;
};

// Uniform over the solid angle of a patch.
KILN_INLINE PatchPoint sample_environment(const EnvironmentMap& environment, const Lanes<Patch>& patch,
                                          const Vec2& random) {
  const Float across = fma(random.x, patch.width, patch.left);
  const Float level = clamp(patch.top - random.y * patch.fall, -1.0F, 1.0F);
  return {map_direction(across, level), environment.radiance_at(environment.turned({across, acos(level) * (1 / kPi)}))};
}

}  // namespace kiln::KILN_ISA
