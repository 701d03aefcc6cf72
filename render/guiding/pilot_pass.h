#pragma once

#include "render/render_context.h"

namespace kiln::KILN_ISA {

// Traces a few paths over the whole frame, to learn the guiding cache. What it learns is the same on any number of
// threads.
void run_pilot_pass(RenderContext& context);

}  // namespace kiln::KILN_ISA
