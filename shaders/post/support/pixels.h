#pragma once

#include "core/image.h"
#include "core/wide.h"
#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

// Neighbouring pixels of a row, as premultiplied linear RGBA.
struct Pixel {
  static constexpr float kClear = 1e-6F;

  Color color;
  Float alpha;

  KILN_INLINE Mask is_clear() const { return alpha <= kClear; }
  // Light with no alpha, such as a flame's, is left as it is.
  KILN_INLINE Float coverage() const { return select(is_clear(), 1.0F, alpha); }
  KILN_INLINE Color straight() const { return color / coverage(); }
  KILN_INLINE Pixel with_straight(const Color& replacement) const { return {replacement * coverage(), alpha}; }
};

KILN_INLINE Color load_color(const Image& image, int x, int y, int first_channel = 0) {
  return {Float::load(image.cell(first_channel, x, y)), Float::load(image.cell(first_channel + 1, x, y)),
          Float::load(image.cell(first_channel + 2, x, y))};
}

KILN_INLINE void store_color(const Color& color, Image& image, int x, int y) {
  color.x.store(image.cell(0, x, y));
  color.y.store(image.cell(1, x, y));
  color.z.store(image.cell(2, x, y));
}

KILN_INLINE Pixel load_pixel(const Image& image, int x, int y) {
  return {load_color(image, x, y), Float::load(image.cell(3, x, y))};
}

template <class Function>
KILN_INLINE Color per_channel(const Color& color, const Function& function) {
  return {function(color.x), function(color.y), function(color.z)};
}

// The column of each lane of the vector that starts at x.
KILN_INLINE Float columns_from(int x) { return Float::lane_index() + static_cast<float>(x); }

// The RGBA image whose pixels are shade(x, y).
template <class Shade>
Image shade_pixels(const Rect& rect, const Shade& shade) {
  Image result(rect, 4);
  for_each_vector(rect, [&](int x, int y) {
    const Pixel pixel = shade(x, y);
    store_color(pixel.color, result, x, y);
    pixel.alpha.store(result.cell(3, x, y));
  });
  return result;
}

}  // namespace kiln::KILN_ISA
