#pragma once

// An object that catches shadows shows what is behind it, darkened by the share of its light that the rest of the scene
// takes away. So it is traced twice with the same samples: in the scene, and with nothing but other catchers.

#include <functional>

#include "render/render_context.h"
#include "scene/kernel_parameters.h"

namespace kiln::KILN_ISA {

// Sets the context's `catchers_alone`, if it has any.
void prepare_shadow_catchers(RenderContext& context, BlobSource& blobs);

// As trace_samples() does, for the channels that develop_picture() makes the shadows of.
void trace_catchers(const RenderContext& context, const SampleRange& range, const TraceLayout& layout, Image& tile,
                    const std::function<void()>& checkpoint);

}  // namespace kiln::KILN_ISA
