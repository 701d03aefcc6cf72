#pragma once

#include <string>
#include <string_view>

#include "core/value.h"

namespace kiln {

struct Overridden {
  Value job;
  std::string place;  // of the value that was set
};

// Applies one `key.path=value`. A step is a key, a "key in quotes" or a list index, as in lights[0].intensity or
// lights.0.intensity. The value is JSON, or 1920x1080 for a size, or else text. Throws InputError.
Overridden apply_override(const Value& job, std::string_view assignment);

}  // namespace kiln
