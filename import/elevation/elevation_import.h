#pragma once

#include <functional>

#include "core/blob.h"
#include "import/elevation/map_frame.h"

namespace kiln {

// The grid that an import node's files are laid on.
struct ImportGrid {
  Size size;
  // Without one, there is one file, and this is its own grid.
  std::optional<MapFrame> frame;
  // The files' rows are the other way up from what they say.
  bool south_first = false;
  // Ground that no file covers is zero, and not a gap to fill.
  bool zero_outside = false;
};

// Stores the heights as tiles, a band at a time, and returns the grid's entry in a terrain's "imports". Where files
// overlap, the later one wins.
Value import_elevation(std::span<HeightReader> files, const ImportGrid& grid, BlobSink& blobs,
                       const std::function<void(const std::string& warning)>& warn);

}  // namespace kiln
