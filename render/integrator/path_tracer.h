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

// What the camera sees through the centre of each pixel of a region: its depth along the view axis, its normal's x, y
// and z, and its part's number, counted from 1. All are zero where it sees nothing.
Image trace_surface_passes(const World& world, const Camera& camera, Size frame, const Rect& region);

}  // namespace kiln::KILN_ISA
