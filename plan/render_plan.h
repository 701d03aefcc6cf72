#pragma once

#include "plan/plan.h"
#include "scene/settings.h"

namespace kiln {

// The plan of a render's checked settings. It delivers each frame's picture and passes, and the meters.
Plan plan_render(const RenderSettings& settings, const PlanOptions& options);

}  // namespace kiln
