#include "image_io/decoders.h"

#include "core/bitmap.h"
#include "core/error.h"

namespace kiln {

DecodedImage decode_file(std::string_view file, const Warn& warn) {
  if (file.empty()) throw InputError("the image file is empty");
  if (file.starts_with("\x89PNG")) return decode_png(file);
  if (file.starts_with("\xff\xd8")) return decode_jpeg(file, warn);
  if (file.starts_with("RIFF")) return decode_webp(file);
  if (file.starts_with("#?")) return decode_radiance(file);
  if (file.starts_with("v/1\x01")) return decode_exr(file, warn);
  if (std::optional<DecodedImage> decoded = decode_bmp_runs(file)) return std::move(*decoded);
  if (std::optional<DecodedImage> decoded = decode_plain_dds(file)) return std::move(*decoded);
  constexpr uint32_t kPsdVersionInfo = 1057;
  if (const std::string_view info = psd_resource(file, kPsdVersionInfo); info.size() > 4 && info[4] == 0) {
    warn("its layers are not read, and it has no flattened picture; save it with Maximize Compatibility");
  }
  if (std::optional<DecodedImage> decoded = decode_with_openimageio(file, warn)) return std::move(*decoded);
  return decode_with_stb(file);
}

std::string_view psd_resource(std::string_view file, uint32_t id) {
  if (!file.starts_with("8BPS")) return {};
  constexpr size_t kHeaderBytes = 26;
  const auto even = [](size_t count) { return count + count % 2; };
  size_t at = kHeaderBytes + 4 + big_endian(file, kHeaderBytes, 4) + 4;
  while (at < file.size() && file.substr(at).starts_with("8BIM")) {
    const uint32_t found = big_endian(file, at + 4, 2);
    at += 6 + even(1 + big_endian(file, at + 6, 1)) + 4;
    const size_t length = big_endian(file, at - 4, 4);
    if (found == id && at < file.size()) return file.substr(at, length);
    at += even(length);
  }
  return {};
}

void expect_enough_bytes(std::string_view file, Size size) {
  // One-bit PNG does best, at half of this.
  constexpr int64_t kMostTexelsInByte = 1 << 14;
  constexpr int64_t kSmallPicture = 1 << 22;
  Bitmap::check_size(size);
  if (size.area() > std::max(kSmallPicture, kMostTexelsInByte * std::ssize(file))) {
    throw InputError("the image is cut short: {} bytes cannot hold {} x {} pixels", file.size(), size.width,
                     size.height);
  }
}

uint32_t big_endian(std::string_view file, size_t start, size_t count) {
  uint32_t number = 0;
  for (const uint8_t byte : file.substr(std::min(start, file.size()), count)) number = number << 8 | byte;
  return number;
}

uint32_t little_endian(std::string_view file, size_t start, size_t count) {
  uint32_t number = 0;
  for (size_t i = 0; i < count; ++i) number |= big_endian(file, start + i, 1) << 8 * i;
  return number;
}

}  // namespace kiln
