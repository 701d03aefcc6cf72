#pragma once

#include "render/geometry/accelerator.h"
#include "render/geometry/surface_reader.h"
#include "shaders/material.h"

namespace kiln::KILN_ISA {

using Materials = std::vector<std::unique_ptr<Material>>;

struct Ray {
  Vec3 origin;
  Vec3 direction;
};

// It ends a ray that rounding has trapped between faces of glass. Even clear glass passes no light through so many.
inline constexpr int kMostCrossings = 1023;

// Casts packets of rays, and lets them through where a surface is see-through. The geometry and the materials must
// outlive it.
class RayCaster {
 public:
  RayCaster(const Geometry& geometry, const Materials& materials);

  enum class Kind : uint8_t {
    kCamera,  // they travel together, and pass through the backs of single-sided faces
    kScattered,
    kShadow,
    kToGlass,  // along a shadow ray that was clear, which has already had its chance at what is see-through
    kToFace,   // back to a face that has already stopped the ray
  };

  struct Result {
    Mask found;
    Hit hit;
    Float distance;  // infinite where nothing is found
  };
  Result intersect(const Ray& ray, Mask lanes, Kind kind, Float length = kInfinity) const;

  struct Shadow {
    Mask clear;  // of all but glass
    Mask meets_glass;
  };
  Shadow cast_shadow(const Ray& ray, Float length, Mask lanes) const;

 private:
  struct Context;
  static void filter(const RTCFilterFunctionNArguments* arguments);

  const Geometry& geometry_;
  const Materials& materials_;
  Accelerator accelerator_;
};

}  // namespace kiln::KILN_ISA
