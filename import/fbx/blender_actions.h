#pragma once

#include <span>

#include "import/fbx/take.h"

namespace kiln::fbx {

// By default Blender saves a take named "object|action" for every action that could move an object, and does not say
// which one did. Returns the index of the likeliest take for each object, or nothing if no two objects share an action.
std::vector<size_t> assigned_actions(const Document& document, std::span<const Take> takes);

}  // namespace kiln::fbx
