#pragma once

#include <array>
#include <cstdint>
#include <glm/vec4.hpp>
#include <span>
#include <vector>

#include "core/bitmap.h"
#include "core/isa.h"
#include "image_io/decoders.h"

namespace kiln {

// Reads a decoded picture as linear Rec. 709. The picture must outlast it.
class LinearTexels {
 public:
  // Throws Error if it needs a library that is not installed.
  LinearTexels(const DecodedImage& picture, const Warn& warn);

  Size size() const { return bitmap_.size(); }
  bool is_float() const { return bitmap_.format() == TexelFormat::kRgbaFloat; }
  // Whether the stored colours are sRGB integers or linear Rec. 709 floats already.
  bool is_default() const { return transform_.is_default; }
  // Whether integers can stand for more than white, as they can in HDR video.
  bool exceeds_white() const;

  // Both fill `row` with the texels from (x, y) rightwards. Several threads may call them at once, and `row` may be
  // those very texels of a picture of floats.
  void read_straight(int x, int y, std::span<glm::vec4> row) const;
  void read_premultiplied(int x, int y, std::span<glm::vec4> row) const;

 private:
  template <class Code>
  void read_integers(int64_t first, std::span<glm::vec4> row) const;

  Bitmap bitmap_;
  Alpha alpha_;
  ColorTransform transform_;
  // What each code of red, green and blue adds to the result. Empty where the transform is called for each texel.
  std::array<std::vector<glm::vec3>, 3> tables_;
};

// Joins rows of red, green, blue and alpha into texels that are finite, with alpha from 0 to 1.
KILN_DECLARE_WIDE(void join_float_texels(const std::array<const float*, 4>& rows, int count, float* texels))

// Turns linear RGBA texels into 16-bit sRGB, clamped to its gamut.
KILN_DECLARE_WIDE(void encode_srgb_texels(const float* texels, int count, uint16_t* codes))

}  // namespace kiln
