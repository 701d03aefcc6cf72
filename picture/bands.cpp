#include "picture/bands.h"

#include <tbb/parallel_invoke.h>

#include <cstring>

namespace kiln {

Raster numbered_bands(Size size, BlobSource& source) {
  Raster raster{.tiling = {size, {size.width, kBandRows}}, .blobs = &source};
  for (int index = 0; index < raster.tiling.count(); ++index)
    std::memcpy(raster.tiles.emplace_back().digest.data(), &index, sizeof index);
  return raster;
}

int band_number(const Hash& name) {
  int index = 0;
  std::memcpy(&index, name.digest.data(), sizeof index);
  return index;
}

void for_each_band(const Raster& raster, const Rect& rect, const std::function<void(const Image& band)>& consume,
                   bool bottom_first) {
  const int count = ceil_divide(rect.height, kBandRows);
  const auto read = [&](int index) {
    const int top = rect.y + (bottom_first ? count - 1 - index : index) * kBandRows;
    return raster.read(Rect{rect.x, top, rect.width, kBandRows}.intersection(rect));
  };
  Image band = read(0);
  for (int index = 1; index < count; ++index) {
    Image next;
    tbb::parallel_invoke([&] { consume(band); }, [&] { next = read(index); });
    band = std::move(next);
  }
  consume(band);
}

}  // namespace kiln
