#pragma once

#include "core/isa.h"

namespace kiln {

// How the values in an elevation file become metres.
struct StoredHeights {
  double scale = 1;
  double offset = 0;
  float nodata = 0;
};

// Converts a row, with kVoidHeight for each gap, and returns the number of gaps. Both rows have room for a whole
// vector at their last cell.
KILN_DECLARE_WIDE(int convert_heights(const StoredHeights& meaning, const float* stored, int cells, float* heights))

}  // namespace kiln
