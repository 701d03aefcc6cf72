#pragma once

// An object that catches shadows shows what is behind it, darkened by the share of its light that the rest of the scene
// takes away. So it is traced twice with the same samples: in the scene, and with nothing but other catchers.

#include <functional>

#include "render/render_context.h"

namespace kiln::KILN_ISA {

// Sets the context's `catchers_alone`, if it has any.
void prepare_shadow_catchers(RenderContext& context, BlobSource& blobs);

// For a picture that trace_region() has made with that context, and in which the catchers are holes.
void add_caught_shadows(Image& picture, const RenderContext& context, const std::function<void()>& checkpoint);

}  // namespace kiln::KILN_ISA
