#pragma once

#include "render/guiding/path_records.h"
#include "render/integrator/film.h"
#include "render/render_context.h"

namespace kiln::KILN_ISA {

// Renders the blocks that a region of the frame touches, in parallel, and returns the channels of core/render_block.h.
// `checkpoint` is called between waves of paths. With `read_records`, the paths of one wave are recorded, and each
// block's records are passed to it.
Image trace_region(const RenderContext& context, const Rect& region, const std::function<void()>& checkpoint,
                   const std::function<void(int block, const PathRecords&)>& read_records = {});

}  // namespace kiln::KILN_ISA
