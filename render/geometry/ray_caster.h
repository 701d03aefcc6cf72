#pragma once

#include "render/geometry/accelerator.h"
#include "render/geometry/hit_point.h"
#include "shaders/material.h"

namespace kiln::KILN_ISA {

using Materials = std::vector<std::shared_ptr<const Material>>;

struct Ray {
  Vec3 origin;
  Vec3 direction;
  Float time = 0.0F;  // from 0 as the shutter opens to 1 as it closes
};

// It ends a ray that rounding has trapped between faces of glass. Even clear glass passes no light through so many.
inline constexpr int kMostCrossings = 1023;

// What few rays need.
struct CastOptions {
  Float start = 0.0F;  // nothing nearer is found
  // The one RayKind of each scattered ray that decides what is hidden from it.
  Int visibility = kDiffuseRay;
  const Viewer* viewer = nullptr;
  // Where `blockers` is not zero, rays pass through the parts whose sets lack its bit.
  const int32_t* sets_of_part = nullptr;
  Int blockers = 0;
  // For a kInside: the part that each ray is in. It meets just the parts of that one's object.
  Int inside = 0;
  // If given, intersect() counts the cutouts that rays pass. This is its scratch space.
  struct PassedCutout {
    int32_t lane;
    float distance;
  };
  std::vector<PassedCutout>* passed_cutouts = nullptr;
  // If given, rays stop at every cutout that is more opaque than this, and not by chance.
  std::optional<float> least_opacity;
  // A shadow ray is blocked by any more cutouts and tinted surfaces than this.
  Int most_crossings = INT32_MAX;
};

// Casts packets of rays, and lets them through where a surface is see-through. The geometry and the materials must
// outlive it.
class RayCaster {
 public:
  RayCaster(const Geometry& geometry, const Materials& materials, SharedTrees* shared = nullptr);

  enum class Kind : uint8_t {
    kCamera,  // they travel together, and pass through the backs of single-sided faces
    kScattered,
    kShadow,
    kToGlass,   // along a shadow ray that was clear, which has already had its chance at what is see-through
    kToFace,    // back to a face that has already stopped the ray
    kToTinted,  // along a shadow ray that was clear
    kProbe,     // a shader's own, which meets all that casts shadows, however transparent
    kInside,    // under an object's surface
  };

  struct Result {
    Mask found;
    Hit hit;
    Float distance;   // infinite where nothing is found
    Int cutouts = 0;  // that it passed, if they are counted
  };
  Result intersect(const Ray& ray, Mask lanes, Kind kind, Float length = kInfinity,
                   const CastOptions& options = {}) const;
  // What the same rays meet after their `last` hits.
  Result intersect_past(const Result& last, const Ray& ray, Mask lanes, Kind kind, Float length,
                        CastOptions options = {}) const;

  struct Shadow {
    Mask clear;  // of all but glass and tinted surfaces
    Mask meets_glass, meets_tinted;
  };
  Shadow cast_shadow(const Ray& ray, Float length, Mask lanes, const CastOptions& options = {}) const;
  // For a kProbe.
  Mask is_blocked(const Ray& ray, Float length, Mask lanes) const;

 private:
  struct Context;
  Mask occluded(const Ray& ray, Float length, Mask lanes, Context& context) const;
  Mask passes_cutouts(const Context& context, const Hit& hit, Int ids, Float chance, Mask lanes) const;
  static void filter(const RTCFilterFunctionNArguments* arguments);

  const Geometry& geometry_;
  const Materials& materials_;
  Accelerator accelerator_;
};

}  // namespace kiln::KILN_ISA
