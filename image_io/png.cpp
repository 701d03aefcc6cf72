#include "image_io/png.h"

#include <spng.h>

#include <array>
#include <cmath>
#include <memory>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/decoders.h"

namespace kiln {
namespace {

void check(int status) {
  if (status == SPNG_IO_EOF) throw InputError("the PNG image is cut short");
  if (status != SPNG_OK) throw InputError("the PNG image is damaged: {}", spng_strerror(status));
}

int channels_of(const spng_ihdr& header) {
  constexpr std::array kChannels{1, 0, 3, 1, 2, 0, 4};
  return kChannels.at(header.color_type);
}

// Whether its rows are just samples of whole bytes: no palette, colour key or interlacing.
bool is_plain(spng_ctx* decoder, const spng_ihdr& header) {
  spng_trns key{};
  const int status = spng_get_trns(decoder, &key);
  if (status != SPNG_ECHUNKAVAIL) check(status);
  return status == SPNG_ECHUNKAVAIL && header.bit_depth >= 8 && header.color_type != SPNG_COLOR_TYPE_INDEXED &&
         header.interlace_method == SPNG_INTERLACE_NONE;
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
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> decoder(spng_ctx_new(SPNG_CTX_IGNORE_ADLER32), spng_ctx_free);
  check(spng_set_png_buffer(decoder.get(), file.data(), file.size()));
  // The checksums of the chunks that the picture needs have been verified already.
  check(spng_set_crc_action(decoder.get(), SPNG_CRC_USE, SPNG_CRC_DISCARD));
  // Bounds the compressed text and profiles that come before the pixels.
  constexpr size_t kMaxMetadataBytes = size_t{256} << 20;
  check(spng_set_chunk_limits(decoder.get(), kMaxMetadataBytes, kMaxMetadataBytes));
  spng_ihdr header{};
  check(spng_get_ihdr(decoder.get(), &header));
  const bool deep = header.bit_depth == 16;
  const TexelFormat format = deep ? TexelFormat::kRgba16 : TexelFormat::kRgba8;
  const Size size{static_cast<int>(header.width), static_cast<int>(header.height)};
  Bitmap::check_size(size);
  // A header can claim gigabytes, so a very large picture must show that it has the pixels before it gets the memory.
  constexpr size_t kTrustedBytes = size_t{256} << 20;
  const size_t bytes = size.area() * texel_bytes(format);
  const int channels = channels_of(header);
  if (bytes > kTrustedBytes) check_png_holds(chunks.pixels, size.area() * channels * header.bit_depth / 8);
  const bool plain = is_plain(decoder.get(), header);
  DecodedImage decoded{.color = color_of(decoder.get(), chunks.cicp),
                       .orientation = read_exif(chunks.exif).orientation};
  decoded.bitmap = Bitmap::allocate(size, format);
  void* texels = Bitmap::texels_of(decoded.bitmap);
  if (!plain) {
    check(spng_decode_image(decoder.get(), texels, bytes, deep ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8, SPNG_DECODE_TRNS));
  } else if (deep) {
    unpack_png_rows(chunks.pixels, size, channels, static_cast<uint16_t*>(texels));
  } else {
    unpack_png_rows(chunks.pixels, size, channels, static_cast<uint8_t*>(texels));
  }
  return decoded;
}

}  // namespace kiln
