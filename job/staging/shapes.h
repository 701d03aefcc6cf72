#pragma once

#include "import/model/model.h"

namespace kiln {

// Each is centred on the origin, and has uvs from 0 to 1.

// Its radius is one. The middle of its texture faces +Z.
MeshPart unit_sphere();
// A square of side one that faces +Y, with the top of its texture towards -Z.
MeshPart unit_plane();
// A cube of side one, with the whole texture on each face.
MeshPart unit_box();

}  // namespace kiln
