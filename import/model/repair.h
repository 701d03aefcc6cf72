#pragma once

#include "import/model/model.h"

namespace kiln {

// Makes an imported part safe to trace: every number finite, every normal of unit length, no triangle without area,
// and positions near their origin. Sets its bounds. Returns how many triangles were lost to corners that are not
// finite.
size_t repair(MeshPart& part);

// The mean of the triangles' normals around each vertex, weighted by area.
std::vector<glm::vec3> smooth_normals(const Mesh& mesh);

}  // namespace kiln
