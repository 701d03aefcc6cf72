#pragma once

#include <limits>

#include "shaders/terrain/support/pass.h"

namespace kiln {

// Marks an imported cell that has no height.
inline constexpr float kVoidHeight = std::numeric_limits<float>::lowest();

// Whether an import node reads a mask, whose gaps are zero. Its "range" lies within 0 to 1.
bool is_mask_import(const Value& parameters);

// Stretches a smooth sheet over the voids of a stage: known heights are averaged down a pyramid, and on the way back
// each level's voids start from the level above and are relaxed. Known cells keep their bits.
int plan_void_filling(NodePlanner& node, int stage);
Image run_void_filling(const PassCall& call);

}  // namespace kiln
