#pragma once

#include <optional>

#include "shaders/support/texels.h"
#include "shaders/support/tile_cache.h"
#include "shaders/texture.h"

namespace kiln::KILN_ISA {

// Floats, and colours that have been divided by alpha, can be brighter than white.
KILN_INLINE Color decode_bright_srgb(const Color& encoded) {
  constexpr float kWhite = 1.0001F;
  const Color usual = decode_srgb_texel(encoded);
  if (!any(max_component(encoded) > kWhite)) return usual;
  const auto exact = [](Float code, Float otherwise) {
    return select(code > kWhite, decode_srgb(min(code, 1e6F)), otherwise);
  };
  return {exact(encoded.x, usual.x), exact(encoded.y, usual.y), exact(encoded.z, usual.z)};
}

// Each is the number of texels that it reads along an axis.
enum class TexelFilter : uint8_t { kClosest = 1, kLinear = 2, kCubic = 4 };

// A place in a picture, from (0, 0) at its bottom left to (1, 1).
struct PictureLookup {
  Vec2 at;
  // How far the place moves across what may be averaged, in two directions. Zero asks for full detail.
  Vec2 across{0.0F, 0.0F}, along{0.0F, 0.0F};
};

// Interpolates the stored numbers of a Bitmap or of a mipmap. What it gives never depends on what is in the cache.
class PictureSampler {
 public:
  // Throws Error if the blob is neither.
  PictureSampler(const FindBitmap& find_bitmap, const Hash& name, TexelFilter filter, Wrap wrap);

  TexelFormat format() const { return bitmap_ ? bitmap_->format() : table_->index().format; }
  bool is_mipmap() const { return !bitmap_; }
  // Only the chosen lanes make it fetch tiles, and the others may give anything.
  Quad sample(const PictureLookup& lookup, Mask lanes) const;

 private:
  // The texels that are read along one axis.
  struct Taps {
    std::array<Int, 4> index;
    std::array<Float, 4> weight;
  };

  Taps taps(Float coordinate, Int size) const;
  template <class Read>
  Quad blend(const Taps& columns, const Taps& rows, Int height, const Read& read) const;
  Int level_for(const PictureLookup& lookup) const;
  Quad sample_tiles(const PictureLookup& lookup, Mask lanes) const;

  int tap_count_;
  Wrap wrap_;
  std::optional<Bitmap> bitmap_;

  std::shared_ptr<TileLoader> loader_;
  std::shared_ptr<TileCache::Table> table_;
  // For each level: its width, its height and the number of its first tile.
  std::vector<int32_t> widths_, heights_, first_tiles_;
  // A tile's sides are 2 to these powers.
  int width_bits_ = 0, height_bits_ = 0;
};

}  // namespace kiln::KILN_ISA
