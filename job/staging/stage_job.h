#pragma once

#include "job/staging/staging.h"
#include "scene/settings.h"

namespace kiln {

// Imports a render job's files and stores a scene for each of its frames. Throws InputError.
RenderSettings stage_job(const Staging& staging);

}  // namespace kiln
