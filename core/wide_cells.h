#pragma once

#include "core/rect.h"
#include "core/wide.h"

namespace kiln::KILN_ISA {

// Calls visit(x, y) for each vector of a rectangle. The last of a row may reach into an Image's spare cells.
template <class Visit>
[[gnu::flatten]] void for_each_vector(Rect rect, Visit visit) {
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); x += kLanes) visit(x, y);
  }
}

}  // namespace kiln::KILN_ISA
