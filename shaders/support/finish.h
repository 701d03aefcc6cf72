#pragma once

#include <cstdint>

namespace kiln {

// What a face of a built-in model is made of. It is the whole part of the vertices' u, so that a model needs only one
// material, and a forest only one instance for each tree.
enum class Finish : uint8_t { kPaint, kLeaf, kNeedles, kBark, kBirchBark, kStone, kPlaster, kBoards, kGlass };

}  // namespace kiln
