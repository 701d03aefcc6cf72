#pragma once

#include "scene/bounds.h"
#include "shaders/graph/shading_point.h"

namespace kiln::KILN_ISA {

// The voxel grids of one volume object, which its graph reads as attributes. Places are in the space of the instance's
// mesh, before its transform. All threads share it.
class VolumeGrids {
 public:
  virtual ~VolumeGrids() = default;

  // `id` is an attribute_id(). The functions below are asked only for grids that it has.
  virtual bool has(int32_t id) const = 0;
  // A number fills x, y and z. The other lanes may hold any position, even NaN.
  virtual Vec3 sample(int32_t id, const Vec3& position, Mask lanes) const = 0;

  struct Extremes {
    glm::vec3 least{0}, most{0};
  };
  // No sample within the box lies outside these.
  virtual Extremes extremes(int32_t id, const Bounds& box) const = 0;
  // The edge of the finest grid's voxels.
  virtual float voxel_size() const = 0;
};

}  // namespace kiln::KILN_ISA
