#pragma once

// Parts that are strands or spheres.

#include "import/model/model.h"
#include "scene/scene_blob.h"

namespace kiln {

// Drops the strands that have one vertex, and the strands and spheres that are not finite, and returns how many of the
// latter there were. Radii become usable. Throws InputError past kMostStrands.
size_t repair_round(Mesh& mesh);

// Around a mesh of any kind.
Bounds bounds_of(const Mesh& mesh);

// A radius with which spheres at these points just close up into a surface.
float radius_to_close(std::span<const glm::vec3> points);

// Gives each strand radii that change evenly from its root to its tip.
void taper(Mesh& mesh, float root_radius, float tip_radius);

// Brown hair, or hair of a mesh's own colours. It is checked.
Value hair_material(bool has_colors);

}  // namespace kiln
