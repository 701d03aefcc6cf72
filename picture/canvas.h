#pragma once

#include <algorithm>
#include <cstdint>
#include <glm/vec2.hpp>
#include <vector>

#include "picture/develop.h"

namespace kiln {

// A picture in linear light that is filled in tile by tile, from grids of any size.
class Canvas {
 public:
  // A pixel is never painted over from a lower rank. A draft's is its samples.
  static constexpr int kUnpainted = -1;
  static constexpr int kFinal = INT32_MAX;

  explicit Canvas(Size size) : image_(Rect::of(size), 4), ranks_(size.area(), kUnpainted) {}

  const Image& image() const { return image_; }
  int64_t bytes() const { return std::ssize(ranks_) * int64_t{4 * sizeof(float) + sizeof(int)}; }
  int lowest_rank() const { return std::ranges::min(ranks_); }

  // The tile is grey, RGB or RGBA. `window` is the part of its grid that covers the canvas. Returns the pixels that it
  // lies over.
  Rect paint_colors(const Image& tile, const Rect& window, int rank);
  // Shades a tile of heights as lit from the north-west. The grid spans `extent` metres.
  void paint_relief(const Image& heights, Size grid, glm::dvec2 extent);

  // What has not been painted is a dark chequer.
  std::vector<uint8_t> to_rgb(const Development& development) const;

 private:
  template <class Shade>
  Rect paint(Rect tile, const Rect& window, int rank, const Shade& shade);

  Image image_;
  std::vector<int> ranks_;
};

}  // namespace kiln
