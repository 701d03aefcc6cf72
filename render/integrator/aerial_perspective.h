#pragma once

#include "render/integrator/wave.h"

namespace kiln::KILN_ISA {

// Takes the queued paths through the air of a procedural sky, as far as their `distances`, which are infinite
// for those that leave the scene. It dims them, adds the light that the air scatters into them, and queues the shadow
// rays that find where that air is out of the sun. The scene's environment must have air.
void add_aerial_perspective(Wave& wave, std::span<const float> distances);

// The same for the share of some paths that volumes stop, at about this distance. It returns what the air lets through
// of the volumes' own light.
Color add_air_before_volume(Wave& wave, Paths paths, const Color& opacity, Float distance);

}  // namespace kiln::KILN_ISA
