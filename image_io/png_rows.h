#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "image_io/inflater.h"

namespace kiln {

// What the IDAT chunks of a PNG file hold, unpacked piece by piece: rows, each after a byte that names its filter.
class PngRows {
 public:
  explicit PngRows(std::span<const std::string_view> packed) : packed_(packed) {}

  // Has the rows come with their filters undone, and named as having none. They must all be of this size, which those
  // of an interlaced file are not.
  void undo_filters(size_t row_bytes, size_t pixel_bytes);
  // Returns up to 65,535 bytes, or none at the end. Throws InputError.
  std::string_view next();

 private:
  std::string_view unpack();

  std::span<const std::string_view> packed_;
  Inflater inflater_;
  size_t piece_bytes_ = UINT16_MAX;
  size_t pixel_bytes_ = 0;
  std::vector<char> piece_ = std::vector<char>(piece_bytes_);
  std::vector<uint8_t> row_;
  std::vector<uint8_t> above_;
  std::string_view unread_;
};

}  // namespace kiln
