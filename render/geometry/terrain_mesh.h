#pragma once

#include "core/image.h"
#include "scene/scene.h"

namespace kiln {

// A mesh with a vertex for each cell of a baked surface, whose channels are the height and the linear colour. It is
// centred on the origin, with the first row to the north, at -Z. `extent` is in metres along X and Z.
Mesh terrain_mesh(const Image& surface, glm::vec2 extent);

}  // namespace kiln
