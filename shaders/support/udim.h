#pragma once

// What the textures that take a set of UDIM tiles have in common.

#include <map>

#include "core/wide_math.h"
#include "shaders/texture.h"

namespace kiln::KILN_ISA {

inline constexpr std::array kUdimTileParameters = std::to_array<Parameter>({
    {.name = "square",
     .type = Type::kSize,
     .required = true,
     .range = {0, Bitmap::kMaxUvSquares - 1},
     .help = "Its square of uv space, across and up. UDIM 1001 is [0, 0], and 1012 is [1, 1]"},
    {.name = "file", .type = Type::kImage, .required = true, .help = "Its picture"},
});
inline constexpr Declaration kUdimTile{"tile", "One picture of a UDIM texture", kUdimTileParameters};

inline constexpr Parameter kUdimTiles{.name = "tiles",
                                      .type = Type::kObject,
                                      .count = Count::kList,
                                      .object = &kUdimTile,
                                      .help = "Pictures that take its place in some squares of uv space"};

// Squares are numbered along each row. Those past the limits are -1.
KILN_INLINE Int square_number(Float column, Float row) {
  constexpr auto kSquares = static_cast<float>(Bitmap::kMaxUvSquares);
  const Mask within = (column >= 0.0F) & (column < kSquares) & (row >= 0.0F) & (row < kSquares);
  return to_int(select(within, fma(row, kSquares, column), -1.0F));
}

// What open(name) gives for each of a texture's "tiles", by the number of its square.
template <class Open>
auto open_udim_tiles(const Value& texture, const Open& open) {
  std::map<int, std::invoke_result_t<Open, Hash>> tiles;
  for (const Value& tile : texture["tiles"].items()) {
    const glm::ivec2 square(tile["square"].vec2());
    tiles.emplace(square.y * Bitmap::kMaxUvSquares + square.x, open(Hash::from_hex(tile["file"].text())));
  }
  return tiles;
}

}  // namespace kiln::KILN_ISA
