#pragma once

#include <cstdint>
#include <glm/vec2.hpp>
#include <vector>

#include "picture/develop.h"

namespace kiln {

// A picture in linear light that is filled in tile by tile, from grids of any size.
class Canvas {
 public:
  // A pixel is never painted over from a lower layer.
  enum class Layer : uint8_t { kNothing, kDraft, kFinal };

  explicit Canvas(Size size) : image_(Rect::of(size), 4), layers_(size.area()) {}

  const Image& image() const { return image_; }
  int64_t bytes() const { return std::ssize(layers_) * int64_t{4 * sizeof(float) + sizeof(Layer)}; }

  // The tile is grey, RGB or RGBA, and lies within the grid.
  void paint_colors(const Image& tile, Size grid, Layer layer);
  // Shades a tile of heights as lit from the north-west. The grid spans `extent` metres.
  void paint_relief(const Image& heights, Size grid, glm::dvec2 extent);

  // What has not been painted is a dark chequer.
  std::string to_jpeg(const Development& development) const;

 private:
  template <class Shade>
  void paint(const Rect& tile, Size grid, Layer layer, const Shade& shade);

  Image image_;
  std::vector<Layer> layers_;
};

}  // namespace kiln
