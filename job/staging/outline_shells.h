#pragma once

#include <set>
#include <span>

#include "job/staging/scene_objects.h"

namespace kiln {

// Finds outlines drawn the way games do it: as a single-sided copy of a model, a little larger and inside out.
// A room is inside out too, but its walls do not hug what is in it. Returns parts of the models.
std::set<const MeshPart*> find_outline_shells(const Snapshot& snapshot, std::span<const Value> materials);

}  // namespace kiln
