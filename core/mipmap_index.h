#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/bitmap.h"
#include "core/tiling.h"

namespace kiln {

// A large picture, stored at several sizes and in tiles that are each a blob, so that a worker can fetch just the parts
// that its rays meet. Each level is half the size of the one before, rounded up, and the last fits in one tile. Texels
// are as in a Bitmap.
struct MipmapIndex {
  // The texels of a whole tile take this much in every format.
  static constexpr size_t kTileBytes = size_t{256} << 10;
  // A tile's blob is this, and then its rows.
  static constexpr std::string_view kTileHeader = "KMT1";

  Size size;
  TexelFormat format = TexelFormat::kRgba8;
  // Level by level from the largest, and row by row in each.
  std::vector<Hash> tiles;

  // Both sides are powers of two.
  Size tile_size() const;
  std::vector<Tiling> levels() const;
  // The size of one of `tiles`, which is less at a level's right and bottom edges.
  Size size_of_tile(int tile) const;

  std::string encode() const;
  // Throws Error if the blob is not one.
  static MipmapIndex decode(std::string_view blob);
  static bool is_index(std::string_view blob);
  static bool is_tile(std::string_view blob) { return blob.starts_with(kTileHeader); }
};

// Whether the stored texels of a shader node's picture are sRGB, given its "color_space". Three spaces are stored as
// they come, and the rest are converted to what a Bitmap usually holds.
inline bool holds_srgb(std::string_view color_space, TexelFormat format) {
  if (color_space == "non_color" || color_space == "linear") return false;
  return color_space == "srgb" || format != TexelFormat::kRgbaFloat;
}

}  // namespace kiln
