#pragma once

// What shadow rays and paths must agree on about glass, so that each way that light can take is counted once.
//
// Shadow rays pass through a thin sheet, through a wall, and through a lone face that has the light or the lit surface
// inside its solid. Whatever else they meet is a lens, whose light is left to the paths.

#include "core/wide_sampling.h"
#include "render/geometry/surface_reader.h"
#include "shaders/scattering/lobes.h"

namespace kiln::KILN_ISA {

// A place on the surface of a solid.
struct SolidFace {
  Vec3 position{0.0F};
  Vec3 outward{0.0F};
  Float curvature = 0.0F;  // the mean, which is positive on a ball

  KILN_INLINE static SolidFace at(const SurfaceReader& reader, const Surface& surface) {
    return {surface.position, select(surface.front, surface.normal, -surface.normal), reader.mean_curvature(surface)};
  }

  // Whether the two are near enough parallel to be one side of a solid.
  KILN_INLINE Mask is_same_side(const SolidFace& other) const { return dot(outward, other.outward) > 0.95F; }
};

KILN_INLINE SolidFace select(Mask mask, const SolidFace& yes, const SolidFace& no) {
  return {select(mask, yes.position, no.position), select(mask, yes.outward, no.outward),
          select(mask, yes.curvature, no.curvature)};
}

// Whether light leaves much as it came, as at a window or the side of a lamp shade: the faces are parallel, and the
// second undoes the focusing of the first.
KILN_INLINE Mask is_wall(const SolidFace& entry, const SolidFace& exit) {
  // A slanting ray meets a shell's faces at different places, so they may differ by 12 degrees, and others by 3. A
  // triangle's curvature is too rough a measure to ask more of a shell than opposite signs.
  const Mask shell = entry.curvature * exit.curvature < 0.0F;
  const Float thickness = abs(dot(exit.position - entry.position, entry.outward));
  const Mask flat = abs(entry.curvature + exit.curvature) * thickness < 2e-3F;
  return (shell | flat) & (dot(entry.outward, exit.outward) < select(shell, Float(-0.978F), -0.9986F));
}

// Solids may overlap in this many layers, as a drink does its glass.
inline constexpr int kMostLayers = 3;

// Whether frosted glass that comes after other frosted glass is near enough for the two to scatter as one.
KILN_INLINE Mask is_same_sheet(Float gap, Float from_source) { return gap < 0.1F * from_source; }

// Whether shadow rays also answer for the light that a wall reflects to and fro inside itself.
KILN_INLINE Mask is_clear(const Lobes& lobes) { return lobes.layers.transmission * (1.0F - lobes.metallic) > 0.9F; }

// A BSDF sample of a greater density is so sharp that it finds frosted glass better than a shadow ray does.
inline constexpr float kSharpDensity = 100;

// Frosted glass can pass a light on from any direction, mostly near the light's own. The glass is not known before it
// is hit, so directions are spread evenly over the logarithm of their angle to the light, and some over the sphere.
class FrostedSpread {
 public:
  // The angles are smaller where the glass is close to the light, as a shade is.
  KILN_INLINE FrostedSpread(const Vec3& to_light, Mask is_near)
      : to_light_(to_light), core_(select(is_near, Float(2e-6F), 1e-4F)), range_(log(1.0F + 2.0F / core_)) {}

  KILN_INLINE Vec3 sample(const Vec2& random) const {
    const Float near = min(core_ * (exp(random.x * (range_ / kNearShare)) - 1.0F), 2.0F);
    const Float drop = select(random.x < kNearShare, near, 2.0F * reuse(random.x, kNearShare, 1 - kNearShare));
    const Float sine = safe_sqrt(drop * (2.0F - drop));
    const Vec2 round = on_circle(random.y);
    return Frame::around(to_light_).to_world({round.x * sine, round.y * sine, 1.0F - drop});
  }

  KILN_INLINE Float density(const Vec3& direction) const {
    const Vec3 off_axis = direction - to_light_;
    const Float drop = 0.5F * dot(off_axis, off_axis);
    return kNearShare / (2 * kPi * range_ * (drop + core_)) + (1 - kNearShare) / (4 * kPi);
  }

 private:
  static constexpr float kNearShare = 0.75F;

  Vec3 to_light_;
  Float core_;
  Float range_;
};

// How a surface's light sample and BSDF sample would each find one way through glass to a light.
struct WayThroughGlass {
  Float emitter_chance;
  Float cluster_chance;   // Through frosted glass, the triangles of one lamp are much alike.
  Float emitter_density;  // of the point on the emitter, for each steradian; infinite for a point
  Float bsdf_density;
  Mask lone;
  Mask frosted;
  Mask frosted_wall;
  Float spread_density;  // where frosted

  // The shadow ray's share, by the power heuristic. It only approximates a lone face, so there it yields to the BSDF
  // sample unless the light is small. At a frosted wall, a BSDF sample has to be lucky twice.
  KILN_INLINE Float shadow_share() const {
    Float density = emitter_chance * min(emitter_density, 1e15F);
    density *= select(lone, Float(1.0F / 16), select(frosted, Float(0.5F), 1.0F));
    const Float spread = cluster_chance * spread_density * select(frosted_wall, Float(64.0F), 6.0F);
    density = select(frosted, min(density, spread), density);
    return select(density > 0.0F, 1.0F / (1.0F + square(bsdf_density / density)), 0.0F);
  }
};

}  // namespace kiln::KILN_ISA
