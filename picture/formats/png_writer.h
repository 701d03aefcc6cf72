#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "core/atomic_file.h"
#include "core/rect.h"
#include "picture/formats/metadata.h"

namespace kiln {

struct PngFormat {
  int channels = 3;  // grey, grey and alpha, RGB or RGBA
  int bits = 8;      // or 16
  // Marks the values as sRGB colours. Leave it off for data, such as heights and normals.
  bool srgb = false;
};

// Writes a PNG file band by band, compressing each band on all threads. The file appears at commit().
class PngWriter {
 public:
  PngWriter(const std::filesystem::path& path, Size size, PngFormat format, const Metadata& metadata = {});

  // Each takes the next whole rows, with the channels of a pixel side by side. The type must match the format's bits.
  void write(std::span<const uint8_t> rows);
  void write(std::span<const uint16_t> rows);
  // Throws Error unless every row has been written.
  void commit(const Origin& origin = {});

 private:
  size_t pixel_bytes() const { return format_.channels * format_.bits / 8; }

  AtomicFile file_;
  PngFormat format_;
  int64_t rows_left_;
  // In the file's byte order.
  std::vector<uint8_t> last_row_;
  uint32_t checksum_ = 1;
};

}  // namespace kiln
