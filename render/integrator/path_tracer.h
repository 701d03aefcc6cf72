#pragma once

#include "render/guiding/path_records.h"
#include "render/integrator/film.h"
#include "render/render_context.h"
#include "scene/kernel_parameters.h"

namespace kiln::KILN_ISA {

// The paths of one wave are recorded for it, and it is given each block's records.
using ReadRecords = std::function<void(int block, const PathRecords&)>;

// Traces some samples of the blocks that a tile of the frame touches, in parallel. From `first_channel` on, the tile
// holds the runs of samples before these, as in TraceLayout, and is given the result. Unless they are the first, its
// edges must be those of blocks. `checkpoint` is called between waves of paths.
void trace_samples(const RenderContext& context, const SampleRange& range, Image& tile, int first_channel,
                   const std::function<void()>& checkpoint, const ReadRecords& read_records = {});

// The same from the first sample. Guides have the channels of GuideParameters.
Image trace_region(const RenderContext& context, const Rect& region, int samples,
                   const std::function<void()>& checkpoint, const ReadRecords& read_records = {});

}  // namespace kiln::KILN_ISA
