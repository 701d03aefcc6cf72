#pragma once

#include "render/geometry/dicing.h"
#include "render/landscape/terrain_maps.h"

namespace kiln {

// How large the things on a terrain look.
class TerrainView {
 public:
  TerrainView(const Dicing& dicing, const glm::mat4x3& transform);
  TerrainView(const TerrainView&) = delete;
  TerrainView& operator=(const TerrainView&) = delete;

  // At a point of the terrain's own space. It is less outside the picture.
  float pixels_per_metre(const glm::vec3& point) const {
    return target_.measure(point - glm::vec3(0.5F, 0, 0), point + glm::vec3(0.5F, 0, 0));
  }
  size_t max_triangles() const { return dicing_.max_triangles; }

 private:
  Dicing dicing_;
  DicingTarget target_;
};

// Both are centred on the origin, with the first row of samples to the north, at -Z.
struct TerrainMeshes {
  // It has the terrain's colours and attributes.
  Mesh ground;
  // It reaches under the banks, so the shore is where the two cross.
  Mesh water;
};

// The pieces must all have the same kinds of values.
Mesh joined(std::vector<Mesh> pieces);

// Triangles are a few pixels wide in the view. Without one, each sample is a vertex.
TerrainMeshes terrain_meshes(const TerrainMaps& maps, const TerrainView* view);

}  // namespace kiln
