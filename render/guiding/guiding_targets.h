#pragma once

#include "render/guiding/observations.h"

namespace kiln {

// Finds the spheres at which aiming rays would remove the most noise, if any would. `observations` are of unguided
// paths.
std::vector<GuidingTarget> find_guiding_targets(std::span<const Observations> observations, float darkest_that_matters);

}  // namespace kiln
