#pragma once

#include "import/model/model.h"

namespace kiln {

// Makes an imported part safe to trace: every number finite, every normal of unit length, no triangle without area,
// and positions near their origin. Sets its bounds. Returns how many triangles were lost to corners that are not
// finite.
size_t repair(MeshPart& part);
// The same, but its positions and colours stay as they are, for shader graphs to read.
size_t repair_in_place(MeshPart& part);

// The mean of the triangles' normals around each vertex, weighted by area.
std::vector<glm::vec3> smooth_normals(const Mesh& mesh);

// Gives a part that has no normals smooth ones, except across edges that bend by more than 35 degrees. So a scan looks
// round, and a machined part keeps its corners.
void add_creased_normals(MeshPart& part);

// Gives a part the tangents that normal maps are baked against, by the method of MikkTSpace (Mikkelsen, "Simulation
// of Wrinkled Surfaces Revisited", 2008). A vertex where mirrored halves of a texture meet is split in two. A part
// without normals, or without the set of uvs, is left as it is.
void add_tangents(MeshPart& part, int uv_set);

void drop_tangents(MeshPart& part);

}  // namespace kiln
