#pragma once

#include <functional>

#include "core/raster.h"

namespace kiln {

inline constexpr int kBandRows = 256;

// A raster of bands that `source` makes when they are read. They are named by their number.
Raster numbered_bands(Size size, BlobSource& source);
int band_number(const Hash& name);

// Hands over a rectangle of a raster in bands of its full width, one at a time, while the next is being read. The
// bands do not depend on the raster's tiles, so neither do the bytes of a file that is written from them.
void for_each_band(const Raster& raster, const Rect& rect, const std::function<void(const Image& band)>& consume,
                   bool bottom_first = false);

inline void for_each_band(const Raster& raster, const std::function<void(const Image& band)>& consume) {
  for_each_band(raster, Rect::of(raster.size()), consume);
}

}  // namespace kiln
