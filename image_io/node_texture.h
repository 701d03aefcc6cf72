#pragma once

// Pictures as the nodes `image_texture` and `environment_texture` read them.

#include <string>

#include "core/isa.h"
#include "core/mipmap_index.h"
#include "image_io/decoders.h"

namespace kiln {

// The node's parameters of these names.
struct NodeTextureOptions {
  std::string color_space;
  std::string alpha_mode;

  auto operator<=>(const NodeTextureOptions&) const = default;
};

struct NodeBitmap {
  // A Bitmap blob. Its stored numbers are premultiplied, unless it holds data or packed channels.
  std::string bitmap;
  bool is_srgb = false;
  bool is_opaque = false;
};

NodeBitmap make_node_texture(DecodedImage picture, const NodeTextureOptions& options, const Warn& warn);

// Stores the tiles of every level. The levels of an sRGB picture are averaged as light.
MipmapIndex store_mipmap(NodeBitmap texture, BlobSink& blobs);

// Fills row `y` of a level of the given size with averages of the level before it.
KILN_DECLARE_WIDE(void halve_row(const Bitmap& larger, bool is_srgb, Size size, int y, void* row))

}  // namespace kiln
