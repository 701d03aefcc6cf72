#pragma once

#include "core/stage.h"
#include "render/lights/environment_map.h"

namespace kiln::KILN_ISA {

// The kernel that prefilters the Bitmap named by the parameter "map", over a grid of latitude and longitude.
//
// A cell holds, for each colour, the vector sum V of the light that reaches its normal, so that the irradiance is
// N.V there. Irradiance is convex in N: between cells it lies below a blend of their values, and above each cell's
// plane N.V. A look-up takes a point between those bounds, which follows the crease that a sun makes at its horizon.
Image prefilter_environment(const KernelCall& call);

struct IrradianceCell {
  glm::vec4 red, green, blue;  // V, then the irradiance
};
KILN_RECORD(IrradianceCell, red, green, blue);

class IrradianceMap {
 public:
  // Takes the whole of prefilter_environment()'s grid.
  explicit IrradianceMap(const Image& prefiltered);

  // `normal` is in the map's own space.
  Color irradiance(const Vec3& normal) const;

 private:
  Size size_;
  std::vector<IrradianceCell> cells_;
};

}  // namespace kiln::KILN_ISA
