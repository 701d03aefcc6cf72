#pragma once

#include "render/integrator/volume_segment.h"

namespace kiln::KILN_ISA {

// Adds what the volumes along some rays give off, samples the lights from within them, and queues the paths that
// scatter there. Returns the throughput with which the paths reach their rays' ends, or zero if they do not.
Color scatter_in_volumes(Wave& wave, const VolumeSegment& segment, const Lanes<VolumeWalk>& walks, Mask has_hit);

}  // namespace kiln::KILN_ISA
