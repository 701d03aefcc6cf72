#pragma once

#include "job/staging/staging.h"

namespace kiln {

// Imports a render job's files and stores a scene for each of its frames. Returns the settings that stand for them,
// as scene/settings.h lists them. Throws InputError.
Value stage_job(const Staging& staging);

}  // namespace kiln
