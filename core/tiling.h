#pragma once

#include <functional>
#include <vector>

#include "core/blob.h"
#include "core/image.h"
#include "core/rect.h"

namespace kiln {

// A grid cut into tiles, numbered row by row. Tiles at the right and bottom edges may be smaller.
struct Tiling {
  Size grid;
  Size tile;

  int columns() const { return ceil_divide(grid.width, tile.width); }
  int rows() const { return ceil_divide(grid.height, tile.height); }
  int count() const { return columns() * rows(); }

  Rect rect(int index) const;
  // The tiles that assemble() reads for a region, in order.
  std::vector<int> covering(const Rect& region) const;
  // Joins tiles into an image of the region, which overlaps the grid. Outside the grid, the edge cells repeat.
  // Throws Error if a tile is not the rectangle that it should be.
  // It copies straight from the encoded tiles, so a narrow halo costs little.
  Image assemble(const Rect& region, const std::function<Blob(int index)>& load_tile) const;
  // The channels of the same tiles, one tile's after another's, over the first tile's rectangle.
  Image stack(const Rect& region, const std::function<Blob(int index)>& load_tile) const;

  bool operator==(const Tiling&) const = default;
};

}  // namespace kiln
