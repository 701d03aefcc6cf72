#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/rect.h"

namespace kiln {

// The first bytes of an encoded Image, which give its version.
inline constexpr std::array<char, 4> kTileFormat{'K', 'T', 'L', '1'};

// The stored form of an Image, read in place.
struct EncodedImage {
  // Throws Error if the bytes are not one.
  explicit EncodedImage(std::string_view blob);

  Rect rect;
  int channels = 0;
  // The rows of each plane, without spare cells.
  std::string_view cells;
};

// Float cells over a rectangle of a grid, one plane for each channel. Cells are addressed by their place in the
// grid, not in the rectangle, so a kernel's code is the same for every tile.
//
// Each row is followed by enough spare cells that a whole vector can be loaded or stored at any cell of the row.
class Image {
 public:
  static constexpr int kSpareCells = 16;

  Image() = default;
  // Every cell starts at zero.
  Image(Rect rect, int channels);

  const Rect& rect() const { return rect_; }
  int channels() const { return channels_; }
  // Floats from one row to the next.
  ptrdiff_t stride() const { return rect_.width + kSpareCells; }

  float* cell(int channel, int x, int y) { return cells_.data() + offset(channel, x, y); }
  const float* cell(int channel, int x, int y) const { return cells_.data() + offset(channel, x, y); }
  float& at(int channel, int x, int y) { return *cell(channel, x, y); }
  float at(int channel, int x, int y) const { return *cell(channel, x, y); }

  // Copies the cells that both images cover.
  void paste(const Image& source);
  void paste(const EncodedImage& source);
  // Fills the cells outside `known` from the nearest cell inside it.
  void extend_edges(const Rect& known);

  // The stored form of a tile. decode() throws Error if the bytes are not one.
  std::string encode() const;
  static Image decode(std::string_view blob);

  // Compares bits, and ignores the spare cells.
  bool operator==(const Image& other) const { return encode() == other.encode(); }

 private:
  ptrdiff_t offset(int channel, int x, int y) const {
    return (ptrdiff_t{channel} * rect_.height + (y - rect_.y)) * stride() + (x - rect_.x);
  }

  Rect rect_;
  int channels_ = 0;
  std::vector<float> cells_;
};

}  // namespace kiln
