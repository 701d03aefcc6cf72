#pragma once

#include <string>
#include <string_view>

#include "job/staging/objects.h"

namespace kiln {

std::string_view shape_name(ObjectShape shape);

// A "volume" object whose other keys have their defaults.
JobObject plain_volume(const std::string& file);

}  // namespace kiln
