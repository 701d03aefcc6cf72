#pragma once

#include "render/guiding/notes.h"

namespace kiln {

// Finds the spheres at which aiming rays would remove the most noise, if any would. `notes` are of unguided paths.
std::vector<HotSpot> find_hot_spots(std::span<const Notes> notes, float darkest_that_matters);

}  // namespace kiln
