// Run-length BMP files. stb does not read them, and OpenImageIO 2.4 refuses those that end their last row.

#include <array>
#include <utility>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/decoders.h"

namespace kiln {
namespace {

using Texel = std::array<uint8_t, 4>;

// What follows "BM".
struct Header {
  uint32_t file_bytes, reserved, pixels_start, info_bytes;
  int32_t width, height;
  uint16_t planes, bits;
  uint32_t compression;
};

constexpr size_t kInfoStart = 14;
constexpr uint32_t kRunsOfBytes = 1;
constexpr uint32_t kRunsOfNibbles = 2;

std::array<Texel, 256> read_palette(std::string_view entries) {
  std::array<Texel, 256> palette{};
  for (size_t i = 0; i < palette.size(); ++i) {
    const auto part = [&](size_t offset) { return static_cast<uint8_t>(big_endian(entries, 4 * i + offset, 1)); };
    palette[i] = {part(2), part(1), part(0), 255};
  }
  return palette;
}

// Calls put(x, y, index) for each pixel that the runs give. Rows count from the bottom.
template <class Put>
void for_each_pixel(std::string_view runs, bool nibbles, const Put& put) {
  const auto take = [&](size_t length) {
    if (length > runs.size()) throw InputError("the BMP image is cut short");
    return reinterpret_cast<const uint8_t*>(std::exchange(runs, runs.substr(length)).data());
  };
  const auto index_in = [&](uint8_t byte, int i) { return nibbles ? byte >> (4 - i % 2 * 4) & 15 : byte; };
  for (int64_t x = 0, y = 0;;) {
    const uint8_t* pair = take(2);
    const int count = pair[0];
    const int code = pair[1];
    if (count > 0) {
      for (int i = 0; i < count; ++i) put(x++, y, index_in(code, i));
    } else if (code == 0) {
      x = 0;
      ++y;
    } else if (code == 1) {
      return;
    } else if (code == 2) {
      x += *take(1);
      y += *take(1);
    } else {
      const int in_byte = nibbles ? 2 : 1;
      const uint8_t* bytes = take(2 * ceil_divide(code, 2 * in_byte));
      for (int i = 0; i < code; ++i) put(x++, y, index_in(bytes[i / in_byte], i));
    }
  }
}

}  // namespace

std::optional<DecodedImage> decode_bmp_runs(std::string_view file) {
  Header header{};
  if (!file.starts_with("BM")) return std::nullopt;
  file.copy(reinterpret_cast<char*>(&header), sizeof header, 2);
  if (header.pixels_start > file.size()) throw InputError("the BMP image is cut short");
  if (header.info_bytes < 40 || (header.compression != kRunsOfBytes && header.compression != kRunsOfNibbles)) {
    return std::nullopt;
  }
  const Size size{header.width, header.height};
  expect_enough_bytes(file, size);
  if (kInfoStart + header.info_bytes > header.pixels_start) {
    throw InputError("the BMP image is damaged");
  }
  const auto palette = read_palette(file.substr(0, header.pixels_start).substr(kInfoStart + header.info_bytes));
  DecodedImage decoded{Bitmap::allocate(size, TexelFormat::kRgba8)};
  auto* texels = static_cast<Texel*>(Bitmap::texels_of(decoded.bitmap));
  std::fill_n(texels, size.area(), palette[0]);
  for_each_pixel(file.substr(header.pixels_start), header.compression == kRunsOfNibbles,
                 [&](int64_t x, int64_t y, int index) {
                   if (x >= size.width || y >= size.height) return;
                   texels[(size.height - 1 - y) * size.width + x] = palette[index];
                 });
  return decoded;
}

}  // namespace kiln
