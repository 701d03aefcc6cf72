#pragma once

#include "wire/messages.h"

namespace kiln {

// What --json prints for a job that has ended.
Value to_json(const v1::JobStatus& status, const v1::JobReport& report);

}  // namespace kiln
