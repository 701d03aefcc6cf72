#pragma once

#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {

// Casts a wave's queued shadow rays, adds the light of those that get through to its film, and empties the queue.
void cast_shadow_rays(Wave& wave);

}  // namespace kiln::KILN_ISA
