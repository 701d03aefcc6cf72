#include "core/tiling.h"

#include <cstring>

#include "core/error.h"

namespace kiln {

Rect Tiling::rect(int index) const {
  const Rect whole{index % columns() * tile.width, index / columns() * tile.height, tile.width, tile.height};
  return whole.intersection(Rect::of(grid));
}

std::vector<int> Tiling::covering(const Rect& region) const {
  const Rect inside = region.intersection(Rect::of(grid));
  std::vector<int> indices;
  if (inside.empty()) return indices;
  for (int row = inside.y / tile.height; row * tile.height < inside.bottom(); ++row) {
    for (int column = inside.x / tile.width; column * tile.width < inside.right(); ++column) {
      indices.push_back(row * columns() + column);
    }
  }
  return indices;
}

Image Tiling::assemble(const Rect& region, const std::function<Blob(int index)>& load_tile) const {
  Image joined;
  for (const int index : covering(region)) {
    const Blob blob = load_tile(index);
    const EncodedImage part(*blob);
    if (part.rect != rect(index)) throw Error("tile {} covers the wrong cells", index);
    if (joined.channels() == 0) joined = Image(region, part.channels);
    if (part.channels != joined.channels()) throw Error("tile {} has the wrong number of channels", index);
    joined.paste(part);
  }
  if (joined.channels() == 0) throw Error("a region lies outside its grid");
  joined.extend_edges(Rect::of(grid));
  return joined;
}

Image Tiling::stack(const Rect& region, const std::function<Blob(int index)>& load_tile) const {
  std::vector<Blob> blobs;
  int channels = 0;
  for (const int index : covering(region)) {
    const EncodedImage part(*blobs.emplace_back(load_tile(index)));
    if (part.rect != rect(index) || part.rect.size() != tile) throw Error("tile {} covers the wrong cells", index);
    channels += part.channels;
  }
  Image stacked(Rect::of(tile), channels);
  const size_t row_bytes = tile.width * sizeof(float);
  for (int row = 0; const Blob& blob : blobs) {
    for (std::string_view cells = EncodedImage(*blob).cells; !cells.empty(); cells.remove_prefix(row_bytes), ++row)
      std::memcpy(stacked.cell(row / tile.height, 0, row % tile.height), cells.data(), row_bytes);
  }
  return stacked;
}

}  // namespace kiln
