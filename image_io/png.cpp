#include <arpa/inet.h>
#include <spng.h>

#include <array>
#include <cmath>
#include <exception>
#include <memory>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/decoders.h"
#include "image_io/png_chunks.h"
#include "image_io/png_rows.h"

namespace kiln {
namespace {

using namespace std::string_view_literals;

// The file as libspng is given it. Inflating and unfiltering are most of its time, so the rows come with both done, in
// stored blocks that zlib only copies. It still handles palettes, depths, colour keys and interlacing.
class UnpackedFile {
 public:
  UnpackedFile(std::string_view head, PngRows& rows) : rows_(rows), unread_(head) {}

  // An exception must not pass through libspng, so it waits here.
  static int read(spng_ctx* /*decoder*/, void* self, void* into, size_t count) {
    auto& file = *static_cast<UnpackedFile*>(self);
    try {
      return file.copy({static_cast<char*>(into), count}) ? SPNG_OK : SPNG_IO_EOF;
    } catch (...) {
      file.failure_ = std::current_exception();
      return SPNG_IO_ERROR;
    }
  }

  void check(int status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status == SPNG_IO_EOF) throw InputError("the PNG image is cut short");
    if (status != SPNG_OK) throw InputError("the PNG image is damaged: {}", spng_strerror(status));
  }

 private:
  bool copy(std::span<char> into) {
    while (!into.empty()) {
      if (unread_.empty() && !make_chunk()) return false;
      const size_t count = unread_.copy(into.data(), into.size());
      unread_.remove_prefix(count);
      into = into.subspan(count);
    }
    return true;
  }

  // Its checksum is left at zero, and libspng is told not to look.
  bool make_chunk() {
    const std::string_view piece = rows_.next();
    if (piece.empty()) return false;
    const std::string_view zlib_header = chunk_.empty() ? "\x78\x01" : "";
    const std::array lengths{static_cast<uint16_t>(piece.size()), static_cast<uint16_t>(~piece.size())};
    const uint32_t length = htonl(zlib_header.size() + 1 + sizeof lengths + piece.size());
    chunk_.assign(reinterpret_cast<const char*>(&length), sizeof length).append("IDAT").append(zlib_header);
    chunk_.append("\0"sv).append(reinterpret_cast<const char*>(lengths.data()), sizeof lengths).append(piece);
    unread_ = chunk_.append(sizeof length, '\0');
    return true;
  }

  PngRows& rows_;
  std::string chunk_;
  std::string_view unread_;
  std::exception_ptr failure_;
};

size_t bits_in_pixel(const spng_ihdr& header) {
  constexpr std::array<size_t, 7> kChannels{1, 0, 3, 1, 2, 0, 4};
  return kChannels.at(header.color_type) * header.bit_depth;
}

// A header can claim gigabytes, so a very large picture must show that it has the pixels before it gets the memory.
void check_has_pixels(const PngChunks& chunks, const spng_ihdr& header) {
  const uint64_t least = bits_in_pixel(header) * header.width * header.height / 8;
  PngRows rows(chunks.pixels);
  for (uint64_t found = 0; found < least;) {
    const size_t bytes = rows.next().size();
    if (bytes == 0) throw InputError("the PNG image is cut short");
    found += bytes;
  }
}

// In the order of precedence that the PNG specification gives.
ColorSpace color_of(spng_ctx* decoder, std::string_view cicp) {
  if (cicp.size() == 4) return ColorSpace::of_cicp(big_endian(cicp, 0, 1), big_endian(cicp, 1, 1), cicp[3] != 0);
  if (spng_iccp icc{}; spng_get_iccp(decoder, &icc) == SPNG_OK) return {.icc_profile = {icc.profile, icc.profile_len}};
  if (uint8_t intent = 0; spng_get_srgb(decoder, &intent) == SPNG_OK) return {};
  ColorSpace color;
  if (spng_chrm xy{}; spng_get_chrm(decoder, &xy) == SPNG_OK) {
    color.primaries = Primaries{
        {xy.red_x, xy.red_y}, {xy.green_x, xy.green_y}, {xy.blue_x, xy.blue_y}, {xy.white_point_x, xy.white_point_y}};
  }
  double gamma = 0;
  if (spng_get_gama(decoder, &gamma) != SPNG_OK || gamma <= 0) return color;
  // This is how ImageMagick and many other programs say sRGB.
  const bool means_srgb = std::abs(gamma * 2.2 - 1) < 0.011 && color.primaries.value_or(kRec709).is_near(kRec709);
  if (!means_srgb) color.curve = ColorSpace::gamma(1 / gamma);
  return color;
}

}  // namespace

DecodedImage decode_png(std::string_view file) {
  const PngChunks chunks = split_png_chunks(file);
  PngRows rows(chunks.pixels);
  UnpackedFile unpacked(chunks.head, rows);
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> decoder(spng_ctx_new(SPNG_CTX_IGNORE_ADLER32), spng_ctx_free);
  unpacked.check(spng_set_png_stream(decoder.get(), UnpackedFile::read, &unpacked));
  unpacked.check(spng_set_crc_action(decoder.get(), SPNG_CRC_USE, SPNG_CRC_DISCARD));
  // Bounds the compressed text and profiles that come before the pixels.
  constexpr size_t kMaxMetadataBytes = size_t{256} << 20;
  unpacked.check(spng_set_chunk_limits(decoder.get(), kMaxMetadataBytes, kMaxMetadataBytes));
  spng_ihdr header{};
  unpacked.check(spng_get_ihdr(decoder.get(), &header));
  const bool deep = header.bit_depth == 16;
  const TexelFormat format = deep ? TexelFormat::kRgba16 : TexelFormat::kRgba8;
  const Size size{static_cast<int>(header.width), static_cast<int>(header.height)};
  Bitmap::check_size(size);
  constexpr size_t kTrustedBytes = size_t{256} << 20;
  const size_t bytes = size.area() * texel_bytes(format);
  if (bytes > kTrustedBytes) check_has_pixels(chunks, header);
  if (header.interlace_method == SPNG_INTERLACE_NONE) {
    rows.undo_filters((bits_in_pixel(header) * header.width + 7) / 8, (bits_in_pixel(header) + 7) / 8);
  }
  DecodedImage decoded{.color = color_of(decoder.get(), chunks.cicp),
                       .orientation = read_exif(chunks.exif).orientation};
  decoded.bitmap = Bitmap::allocate(size, format);
  unpacked.check(spng_decode_image(decoder.get(), Bitmap::texels_of(decoded.bitmap), bytes,
                                   deep ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8, SPNG_DECODE_TRNS));
  return decoded;
}

}  // namespace kiln
