#pragma once

#include "core/value.h"

namespace kiln {

// The declarations from which the page makes its nodes and controls: {"job": ..., "nodes": [...], "looks": {...}}.
Value editor_catalogue();

}  // namespace kiln
