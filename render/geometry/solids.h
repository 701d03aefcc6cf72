#pragma once

#include "render/geometry/geometry.h"

namespace kiln {

// Gives the parts that are solid glass their flags kOpen and kHoldsMedium.
//
// It also shrinks the closed ones by a few steps of rounding. Where two solids touch, a ray that left one would
// otherwise start beyond the other's face, and never know that it had crossed it.
void prepare_solids(Geometry& geometry);

}  // namespace kiln
