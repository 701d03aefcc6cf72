#pragma once

// What the passes of a node are written with. Cells outside the map are computed like any others, from inputs whose
// edges repeat, so no loop has an edge case and every tile agrees on them.

#include <cmath>

#include "core/image.h"
#include "core/wide.h"
#include "core/wide_math.h"

namespace kiln::KILN_ISA {

// One channel of an image, read a vector at a time.
class PlaneReader {
 public:
  explicit PlaneReader(const Image& image, int channel = 0)
      : first_(image.cell(channel, image.rect().x, image.rect().y)),
        stride_(image.stride()),
        skipped_(image.rect().y * stride_ + image.rect().x) {}

  KILN_INLINE Float operator()(int x, int y) const { return Float::load(first_ + (y * stride_ + x - skipped_)); }

 private:
  const float* first_;
  ptrdiff_t stride_;
  ptrdiff_t skipped_;
};

// Reads a plane between its cells, at a fixed offset.
class OffsetReader {
 public:
  OffsetReader(const PlaneReader& plane, float east, float south)
      : plane_(plane),
        x_(static_cast<int>(std::floor(east))),
        y_(static_cast<int>(std::floor(south))),
        across_(east - static_cast<float>(x_)),
        down_(south - static_cast<float>(y_)) {}

  // It reads one cell further east and south than the offset's whole part.
  KILN_INLINE Float operator()(int x, int y) const {
    return mix(mix(plane_(x + x_, y + y_), plane_(x + x_ + 1, y + y_), across_),
               mix(plane_(x + x_, y + y_ + 1), plane_(x + x_ + 1, y + y_ + 1), across_), down_);
  }

 private:
  PlaneReader plane_;
  int x_;
  int y_;
  float across_;
  float down_;
};

// One channel of an image, written a vector at a time.
class PlaneWriter {
 public:
  explicit PlaneWriter(Image& image, int channel = 0)
      : first_(image.cell(channel, image.rect().x, image.rect().y)),
        stride_(image.stride()),
        skipped_(image.rect().y * stride_ + image.rect().x) {}

  KILN_INLINE void operator()(int x, int y, Float value) const { value.store(first_ + (y * stride_ + x - skipped_)); }

 private:
  float* first_;
  ptrdiff_t stride_;
  ptrdiff_t skipped_;
};

template <class Formula>
void fill_plane(Image& image, int channel, const Rect& rect, Formula formula) {
  for_each_vector(rect, [formula, write = PlaneWriter(image, channel)](int x, int y) { write(x, y, formula(x, y)); });
}

// A random number in [0, 1) for each cell.
KILN_INLINE Float cell_random(Int column, int row, uint32_t seed) {
  return to_unit(mix_bits(as<Uint>(column) + (static_cast<uint32_t>(row) * 0x9e3779b1U + seed)));
}

// The same, changing smoothly over 2^log_period cells.
KILN_INLINE Float smooth_random(Int column, int row, int log_period, uint32_t seed) {
  const int period = 1 << log_period;
  const auto blend = [&](Int cell) {
    return smoothstep(0.0F, static_cast<float>(period), to_float(cell & (period - 1)));
  };
  const auto line = [&](int knot) {
    return mix(cell_random(column >> log_period, knot, seed), cell_random((column >> log_period) + 1, knot, seed),
               blend(column));
  };
  return mix(line(row >> log_period), line((row >> log_period) + 1), blend(row));
}

// Blends the four cells of a channel from (column, row) on. Lanes that reach outside the image get nonsense.
KILN_INLINE Float sample_between(const Image& image, int channel, Int column, Int row, Float across, Float down) {
  const Rect& rect = image.rect();
  const Int index = clamp(row - rect.y, 0, rect.height - 2) * static_cast<int>(image.stride()) +
                    clamp(column - rect.x, 0, rect.width - 2);
  const float* upper = image.cell(channel, rect.x, rect.y);
  const float* lower = upper + image.stride();
  return mix(mix(gather(upper, index), gather(upper + 1, index), across),
             mix(gather(lower, index), gather(lower + 1, index), across), down);
}

}  // namespace kiln::KILN_ISA
