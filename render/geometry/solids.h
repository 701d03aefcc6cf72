#pragma once

#include "render/geometry/geometry.h"

namespace kiln {

// In the space of the vertices in the tables.
struct MeshMeasures {
  glm::dvec3 net_area{0};  // zero for a closed mesh
  double area = 0;
  double volume = 0;  // negative if it is inside out

  // Cracks and small holes do not count.
  bool is_closed() const { return glm::length(net_area) < 0.02 * area; }
};

// It must have triangles.
MeshMeasures measure_mesh(const Geometry& geometry, const MeshRange& range);

}  // namespace kiln
