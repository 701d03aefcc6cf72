#pragma once

#include "core/parameter.h"

namespace kiln {

// What users write.
const Declaration& render_job_declaration();
const Declaration& post_job_declaration();
// Those two, and terrain jobs.
std::vector<const Declaration*> job_family();

}  // namespace kiln
