#pragma once

#include "shaders/scattering/lobes.h"
#include "shaders/surface.h"

namespace kiln::KILN_ISA {

class Closures;

// One light, as a stylised material sees it from a surface.
struct KeyLight {
  Vec3 direction;
  // Colour x intensity / pi, with the light's falloff.
  Color strength;
  // The shadow ray. It is spread over a light's width, so that shadows are soft while steps and highlights stay crisp.
  Vec3 shadow_direction;
  Float shadow_length;
};

// What a material can ask of the renderer, and its answer, for one batch of surfaces.
class Shading {
 public:
  explicit Shading(Closures& own_closures) : closures(own_closures) {}
  virtual ~Shading() = default;

  // Light that leaves for the viewer, and ends the path there.
  KILN_INLINE void show(Mask lanes, const Color& radiance) { shown = select(lanes, shown + radiance, shown); }
  // The same, if nothing stands between the surface and the light.
  virtual void show_unless_shadowed(Mask lanes, const Color& radiance, const KeyLight& light) = 0;
  // What lies behind the surface, darkened by the share of its light that the scene blocks. Shadows fade out
  // towards the picture's edges, over `margin` of its size.
  virtual void show_shadow_on_background(Mask lanes, const Surface& surface, float margin) = 0;

  // The path goes on in one exact direction.
  KILN_INLINE void mirror(Mask lanes, const Vec3& direction, const Color& weight) {
    mirrors |= lanes;
    mirror_direction = select(lanes, direction, mirror_direction);
    mirror_weight = select(lanes, weight, mirror_weight);
  }

  virtual int key_light_count() const = 0;
  virtual KeyLight key_light(int index) = 0;
  virtual Color environment(const Vec3& direction) const = 0;
  // From the whole environment, with nothing in the way.
  virtual Color environment_irradiance(const Vec3& normal) const = 0;
  virtual Vec2 random() const = 0;

  Color shown;
  // Physically based scattering, which the renderer samples for all lanes at once.
  Lobes lobes;
  // The same for a material that has_closures(), and the share of it that is a hole in the picture.
  Closures& closures;
  Float holdout;
  Mask mirrors;
  Vec3 mirror_direction;
  Color mirror_weight;
};

}  // namespace kiln::KILN_ISA
