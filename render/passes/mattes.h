#pragma once

#include "render/render_context.h"
#include "scene/kernel_parameters.h"
#include "scene/labels.h"

namespace kiln::KILN_ISA {

// The channels of an OutputKind::kMattes, along the picture's own first camera rays. So their edges, blur and holes are
// the picture's. It makes Cryptomattes if it has labels.
Image trace_mattes(const RenderContext& context, const MatteParameters& parameters, const SceneLabels* labels,
                   const Rect& region, const std::function<void()>& checkpoint);

}  // namespace kiln::KILN_ISA
