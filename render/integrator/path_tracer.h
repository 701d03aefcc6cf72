#pragma once

#include "render/guiding/trail.h"
#include "render/integrator/film.h"
#include "render/shot.h"

namespace kiln::KILN_ISA {

// Renders the blocks that a region of the frame touches, in parallel, and returns the channels of core/render_block.h.
// `checkpoint` is called between waves of paths. With `read_trail`, a shot of one wave is recorded, and each block's
// trail is passed to it.
Image trace_region(const Shot& shot, const Rect& region, const std::function<void()>& checkpoint,
                   const std::function<void(int block, const Trail&)>& read_trail = {});

}  // namespace kiln::KILN_ISA
