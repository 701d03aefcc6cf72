#pragma once

#include <vector>

#include "scene/scene.h"
#include "shaders/texture.h"

namespace kiln::KILN_ISA {

// Gives diced and displaced meshes to the instances that need them, and empties the meshes that are then unused. The
// scene supplies all but the meshes and instances, and must have its dicing. Throws InputError past the limit on
// triangles.
void displace(const Scene& scene, const FindBitmap& find_bitmap, std::vector<Mesh>& meshes,
              std::vector<Instance>& instances);

}  // namespace kiln::KILN_ISA
