#pragma once

#include <string_view>

#include "core/lower_case.h"

namespace kiln {

// Whether a path is relative, climbs out of no folder, and has no control code or backslash.
bool stays_in_folder(std::string_view path);

}  // namespace kiln
