// Each strip of rows is filtered and deflated alone, on any thread. libspng compresses on one: even with a fixed filter
// and run lengths only, a post job to a 4K file takes 1.8 times as long on two cores, and a bake of 4097 a side 2.0
// times.

#include "picture/formats/png_writer.h"

#include <arpa/inet.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <tbb/parallel_for.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <string>

#include "core/error.h"
#include "picture/formats/deflate.h"

namespace kiln {
namespace {

using namespace std::string_view_literals;

constexpr size_t kStripBytes = size_t{96} << 10;
constexpr uint8_t kPaethFilter = 4;
// What comes before the blocks of a zlib stream, and the empty block that ends one.
constexpr std::string_view kZlibHeader = "\x78\x01";
constexpr std::string_view kLastDeflateBlock = "\x03\x00"sv;

std::string big_endian(uint32_t value) {
  const uint32_t swapped = htonl(value);
  return {reinterpret_cast<const char*>(&swapped), sizeof swapped};
}

std::string chunk(std::string_view type, std::string_view content) {
  std::string bytes = big_endian(content.size()).append(type).append(content);
  return bytes += big_endian(crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(&bytes[4]), bytes.size() - 4));
}

// More programs show tEXt, but it cannot hold UTF-8.
std::string text_chunk(std::string key, std::string_view value) {
  const bool is_ascii = std::ranges::all_of(value, [](unsigned char letter) { return letter < 0x80; });
  // In iTXt: the key's end, no compression, no language and no translated key.
  return chunk(is_ascii ? "tEXt" : "iTXt", key.append(is_ascii ? 1 : 5, '\0').append(value));
}

// Sixteen bits are enough, and put twice as many bytes in a vector as an int would.
uint8_t paeth(int16_t left, int16_t up, int16_t corner) {
  const auto magnitude = [](int16_t value) { return std::max(value, static_cast<int16_t>(-value)); };
  const auto across = static_cast<int16_t>(up - corner);
  const auto down = static_cast<int16_t>(left - corner);
  const int16_t to_left = magnitude(across);
  const int16_t to_up = magnitude(down);
  const int16_t to_corner = magnitude(static_cast<int16_t>(across + down));
  const int16_t other = to_up <= to_corner ? up : corner;
  return to_left <= std::min(to_up, to_corner) ? left : other;
}

void filter_row(std::span<const uint8_t> row, const uint8_t* above, size_t pixel_bytes, uint8_t* __restrict out) {
  *out++ = kPaethFilter;
  for (size_t i = 0; i < pixel_bytes; ++i) out[i] = row[i] - above[i];
  for (size_t i = pixel_bytes; i < row.size(); ++i) {
    out[i] = row[i] - paeth(row[i - pixel_bytes], above[i], above[i - pixel_bytes]);
  }
}

struct Strip {
  std::string chunk;
  uint32_t checksum = 0;
  z_off_t filtered_bytes = 0;
};

Strip encode_strip(std::span<const uint8_t> rows, std::span<const uint8_t> above, size_t pixel_bytes) {
  const size_t row_bytes = above.size();
  std::vector<uint8_t> filtered(rows.size() + rows.size() / row_bytes);
  for (size_t y = 0; y * row_bytes < rows.size(); ++y) {
    const std::span<const uint8_t> row = rows.subspan(y * row_bytes, row_bytes);
    filter_row(row, above.data(), pixel_bytes, &filtered[y * (row_bytes + 1)]);
    above = row;
  }
  return {chunk("IDAT", deflated(filtered, Framing::kPartOfStream)), isal_adler32(1, filtered.data(), filtered.size()),
          std::ssize(filtered)};
}

}  // namespace

PngWriter::PngWriter(const std::filesystem::path& path, Size size, PngFormat format, const Metadata& metadata)
    : file_(path), format_(format), rows_left_(size.height), last_row_(size.width * pixel_bytes()) {
  constexpr std::array<char, 4> kColorTypes{0, 4, 2, 6};
  const std::string layout{static_cast<char>(format.bits), kColorTypes.at(format.channels - 1), 0, 0, 0};
  file_.append("\x89PNG\r\n\x1a\n");
  file_.append(chunk("IHDR", big_endian(size.width) + big_endian(size.height) + layout));
  if (format.srgb) file_.append(chunk("sRGB", "\0"sv));
  for (const auto& [key, value] : metadata) file_.append(text_chunk(key, value));
  file_.append(chunk("IDAT", kZlibHeader));
}

void PngWriter::write(std::span<const uint8_t> rows) {
  if (rows.empty()) return;
  const size_t row_bytes = last_row_.size();
  if (rows.size() % row_bytes != 0) throw Error("a PNG file was given part of a row");
  const size_t strip_bytes = ceil_divide(static_cast<int64_t>(kStripBytes), std::ssize(last_row_)) * row_bytes;
  std::vector<Strip> strips((rows.size() + strip_bytes - 1) / strip_bytes);
  tbb::parallel_for(size_t{0}, strips.size(), [&](size_t index) {
    const size_t start = index * strip_bytes;
    const std::span<const uint8_t> above = index == 0 ? last_row_ : rows.subspan(start - row_bytes, row_bytes);
    strips[index] = encode_strip(rows.subspan(start, std::min(strip_bytes, rows.size() - start)), above, pixel_bytes());
  });
  for (const Strip& strip : strips) {
    file_.append(strip.chunk);
    checksum_ = adler32_combine(checksum_, strip.checksum, strip.filtered_bytes);
  }
  std::ranges::copy(rows.last(row_bytes), last_row_.begin());
  rows_left_ -= static_cast<int64_t>(rows.size() / row_bytes);
}

void PngWriter::write(std::span<const uint16_t> rows) {
  std::vector<uint16_t> swapped(rows.size());
  std::ranges::transform(rows, swapped.begin(), [](uint16_t value) { return value << 8 | value >> 8; });
  write(std::span(reinterpret_cast<const uint8_t*>(swapped.data()), rows.size_bytes()));
}

void PngWriter::commit(const Origin& origin) {
  if (rows_left_ != 0) throw Error("a PNG file was given the wrong number of rows");
  file_.append(chunk("IDAT", std::string(kLastDeflateBlock) + big_endian(checksum_)));
  file_.append(chunk("IEND", ""));
  file_.commit(origin);
}

}  // namespace kiln
