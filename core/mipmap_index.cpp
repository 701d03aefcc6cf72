#include "core/mipmap_index.h"

#include <array>
#include <cstring>

#include "core/error.h"

namespace kiln {
namespace {

constexpr std::string_view kIndexHeader = "KMM1";

// It follows the header, and the tiles' names follow it.
struct Shape {
  Size size;
  uint32_t texel_format = 0;
};

}  // namespace

Size MipmapIndex::tile_size() const {
  constexpr std::array<Size, 3> kSizes{{{256, 256}, {256, 128}, {128, 128}}};
  return kSizes.at(static_cast<size_t>(format));
}

std::vector<Tiling> MipmapIndex::levels() const {
  std::vector<Tiling> levels{{size, tile_size()}};
  while (levels.back().count() > 1) {
    const Size larger = levels.back().grid;
    levels.push_back({{ceil_divide(larger.width, 2), ceil_divide(larger.height, 2)}, tile_size()});
  }
  return levels;
}

Size MipmapIndex::size_of_tile(int tile) const {
  for (const Tiling& level : levels()) {
    if (tile < level.count()) return level.rect(tile).size();
    tile -= level.count();
  }
  throw Error("a mipmap has no such tile");
}

std::string MipmapIndex::encode() const {
  const Shape shape{size, static_cast<uint32_t>(format)};
  std::string blob(kIndexHeader);
  blob.append(reinterpret_cast<const char*>(&shape), sizeof shape);
  for (const Hash& tile : tiles) blob += tile.bytes();
  return blob;
}

MipmapIndex MipmapIndex::decode(std::string_view blob) {
  const auto expect = [](bool holds) {
    if (!holds) throw Error("a mipmap is damaged, or from a newer Kiln");
  };
  Shape shape;
  expect(is_index(blob) && blob.size() >= kIndexHeader.size() + sizeof shape);
  std::memcpy(&shape, blob.data() + kIndexHeader.size(), sizeof shape);
  blob.remove_prefix(kIndexHeader.size() + sizeof shape);
  expect(shape.texel_format <= static_cast<uint32_t>(TexelFormat::kRgbaFloat));
  Bitmap::check_size(shape.size);

  MipmapIndex index{shape.size, static_cast<TexelFormat>(shape.texel_format)};
  size_t count = 0;
  for (const Tiling& level : index.levels()) count += level.count();
  expect(blob.size() == count * sizeof(Hash));
  for (; !blob.empty(); blob.remove_prefix(sizeof(Hash))) {
    index.tiles.push_back(Hash::from_bytes(blob.substr(0, sizeof(Hash))));
  }
  return index;
}

bool MipmapIndex::is_index(std::string_view blob) { return blob.starts_with(kIndexHeader); }

}  // namespace kiln
