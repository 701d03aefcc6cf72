#pragma once

#include "import/model/model.h"

namespace kiln {

// Gives a part the tangents that normal maps are baked against, by the method of MikkTSpace (Mikkelsen, "Simulation
// of Wrinkled Surfaces Revisited", 2008). A vertex where mirrored halves of a texture meet is split in two. A part
// without normals, or without the set of uvs, is left as it is.
void add_tangents(MeshPart& part, int uv_set);

void drop_tangents(MeshPart& part);

}  // namespace kiln
