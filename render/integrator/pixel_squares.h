#pragma once

namespace kiln {

// A block's pixels are numbered in Z order, so each run of this many is a square of 4 x 4.
inline constexpr int kPixelsInSquare = 16;

}  // namespace kiln
