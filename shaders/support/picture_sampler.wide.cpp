#include "shaders/support/picture_sampler.h"

#include <bit>

#include "core/error.h"

namespace kiln::KILN_ISA {
namespace {

// A pixel's own samples do most of the filtering, so a level's texels stay at most a third as wide as a pixel. That
// widens the pixel's filter by under a tenth.
constexpr float kTexelShareOfWidth = 0.5F;

// The index may lie up to two texels outside a picture that repeats or is mirrored, and anywhere for the others.
KILN_INLINE Int wrapped(Int index, Int size, Wrap wrap) {
  if (wrap == Wrap::kRepeat) index = select(index < 0, index + size, select(index >= size, index - size, index));
  if (wrap == Wrap::kMirror) index = select(index < 0, -1 - index, min(index, size + size - 1 - index));
  return clamp(index, 0, size - 1);
}

}  // namespace

PictureSampler::PictureSampler(const FindBitmap& find_bitmap, const Hash& name, TexelFilter filter, Wrap wrap)
    : tap_count_(static_cast<int>(filter)), wrap_(wrap), loader_(find_bitmap.tiles()) {
  const Blob blob = find_bitmap.blob(name);
  if (!MipmapIndex::is_index(*blob)) {
    bitmap_.emplace(blob);
    return;
  }
  if (!loader_) throw Error("a mipmap cannot be read here");
  table_ = loader_->cache().table(name, *blob);
  for (int tiles = 0; const Tiling& level : table_->index().levels()) {
    widths_.push_back(level.grid.width);
    heights_.push_back(level.grid.height);
    first_tiles_.push_back(std::exchange(tiles, tiles + level.count()));
  }
  width_bits_ = std::countr_zero<unsigned>(table_->index().tile_size().width);
  height_bits_ = std::countr_zero<unsigned>(table_->index().tile_size().height);
}

KILN_INLINE PictureSampler::Taps PictureSampler::taps(Float coordinate, Int size) const {
  const Float texels = to_float(size);
  const Float position =
      clamp(fma(folded(coordinate, wrap_), texels, tap_count_ == 1 ? 0.0F : -0.5F), -4.0F, texels + 4.0F);
  const Float whole = floor(position);
  const Float t = position - whole;
  Taps taps;
  Int first = to_int(whole);
  if (tap_count_ == 1) {
    taps.weight[0] = 1.0F;
  } else if (tap_count_ == 2) {
    taps.weight[0] = 1.0F - t;
    taps.weight[1] = t;
  } else {
    // The uniform cubic B-spline, which is symmetrical.
    const auto outer = [](Float near) { return near * near * near * (1.0F / 6); };
    const auto inner = [](Float far) { return fma(far * far, fma(far, 0.5F, -1.0F), 2.0F / 3); };
    taps.weight = {outer(1.0F - t), inner(t), inner(1.0F - t), outer(t)};
    first -= 1;
  }
  for (int i = 0; i < tap_count_; ++i) {
    taps.index[i] = wrapped(first + i, size, wrap_);
    if (wrap_ == Wrap::kClip) taps.weight[i] = select(taps.index[i] == first + i, taps.weight[i], 0.0F);
  }
  return taps;
}

// `read` takes a column and a row, which counts from the top as rows are stored.
template <class Read>
KILN_INLINE Quad PictureSampler::blend(const Taps& columns, const Taps& rows, Int height, const Read& read) const {
  Quad sum{Vec3(0.0F), 0.0F};
  for (int y = 0; y < tap_count_; ++y) {
    for (int x = 0; x < tap_count_; ++x) {
      const Quad value = read(columns.index[x], height - 1 - rows.index[y]);
      const Float weight = columns.weight[x] * rows.weight[y];
      sum = {fma(value.xyz, weight, sum.xyz), fma(value.w, weight, sum.w)};
    }
  }
  return sum;
}

// It goes by the narrow way across the ellipse that is covered, so nothing that is seen at a slant is blurred.
KILN_INLINE Int PictureSampler::level_for(const PictureLookup& lookup) const {
  const auto in_texels = [&](const Vec2& step) {
    return Vec2{step.x * static_cast<float>(widths_[0]), step.y * static_cast<float>(heights_[0])};
  };
  const Vec2 a = in_texels(lookup.across);
  const Vec2 b = in_texels(lookup.along);
  // From 0.71 of that width, for a circle, up to all of it.
  const Float width = abs(a.x * b.y - a.y * b.x) / sqrt(square(a.x) + square(a.y) + square(b.x) + square(b.y));
  const Float texels = width * kTexelShareOfWidth;
  const Int exponent = (as<Int>(select(texels > 1.0F, texels, 1.0F)) >> 23) - 127;
  return min(exponent, static_cast<int32_t>(widths_.size()) - 1);
}

Quad PictureSampler::sample(const PictureLookup& lookup, Mask lanes) const {
  if (!bitmap_) return sample_tiles(lookup, lanes);
  const Size size = bitmap_->size();
  const void* texels = bitmap_->texels();
  return blend(taps(lookup.at.x, size.width), taps(lookup.at.y, size.height), size.height,
               [&](Int column, Int row) { return texel(texels, bitmap_->format(), row * size.width + column); });
}

Quad PictureSampler::sample_tiles(const PictureLookup& lookup, Mask lanes) const {
  const Int level = level_for(lookup);
  const Int width = gather(widths_.data(), level);
  const Int height = gather(heights_.data(), level);
  const Int first_tile = gather(first_tiles_.data(), level);
  const Int tiles_in_row = ((width - 1) >> width_bits_) + 1;
  const Taps columns = taps(lookup.at.x, width);
  const Taps rows = taps(lookup.at.y, height);
  const TileCache& cache = loader_->cache();

  Quad result{Vec3(0.0F), 0.0F};
  while (true) {
    const uint64_t evictions = cache.evictions();
    Int lacking = -1;
    const Quad sum = blend(columns, rows, height, [&](Int column, Int row) {
      const Int tile = first_tile + (row >> height_bits_) * tiles_in_row + (column >> width_bits_);
      const Int slot = gather(table_->slots(), tile);
      lacking = select(slot < 0, tile, lacking);
      const Int row_in_cache = max(slot, 0) << height_bits_ | (row & ((1 << height_bits_) - 1));
      return texel(cache.texels(), table_->index().format,
                   row_in_cache << width_bits_ | (column & ((1 << width_bits_) - 1)));
    });
    std::atomic_thread_fence(std::memory_order_acquire);
    if (cache.evictions() != evictions) continue;
    const Mask found = lanes & (lacking < 0);
    result = {select(found, sum.xyz, result.xyz), select(found, sum.w, result.w)};
    lanes &= !found;
    // One lane is served at a time, so that even the smallest cache has room for what it needs.
    if (!any(lanes) || !loader_->load(table_, lacking.lanes()[std::countr_zero(lane_bits(lanes))])) return result;
  }
}

}  // namespace kiln::KILN_ISA
