#pragma once

#include "import/model/model.h"

namespace kiln {

// Gives a part that has no normals smooth ones, except across edges that bend by more than 35 degrees. So a scan looks
// round, and a machined part keeps its corners.
void add_creased_normals(MeshPart& part);

}  // namespace kiln
