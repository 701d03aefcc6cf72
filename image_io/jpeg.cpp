#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/color_space.h"
#include "image_io/decoders.h"

namespace kiln {
namespace {

// Cameras and exporters provoke these warnings with files whose pixels are whole.
bool is_harmless(std::string_view warning) {
  constexpr std::array<std::string_view, 3> kHarmless{"extraneous bytes", "unknown JFIF revision", "Invalid SOS"};
  return std::ranges::any_of(kHarmless, [&](std::string_view part) { return warning.find(part) != std::string::npos; });
}

// libjpeg reports only its first warning, so a harmless one could hide a missing end.
bool last_scan_ends(std::string_view file) {
  return file.find("\xff\xd9", file.rfind("\xff\xda")) != std::string::npos;
}

void check(int status, tjhandle decoder, std::string_view file) {
  if (status == 0) return;
  if (!last_scan_ends(file)) throw InputError("the JPEG image is cut short");
  const std::string_view cause = tjGetErrorStr2(decoder);
  if (tjGetErrorCode(decoder) == TJERR_WARNING && is_harmless(cause)) return;
  throw InputError("the JPEG image cannot be read: {}", cause);
}

struct Metadata {
  std::string icc_profile;
  std::string_view exif;
};

// TurboJPEG 2 passes on no segments. A profile is cut into numbered pieces, which may come in any order.
Metadata read_metadata(std::string_view file) {
  constexpr std::string_view kProfileMark("ICC_PROFILE\0", 12);
  constexpr uint32_t kStartOfScan = 0xda;
  Metadata metadata;
  std::map<uint32_t, std::string_view> pieces;
  for (size_t at = file.find('\xff', 2); at < file.size() - 4; at = file.find('\xff', at)) {
    const uint32_t marker = big_endian(file, ++at, 1);
    if (marker == kStartOfScan) break;
    if (marker == 0xff || marker == 0) continue;
    const std::string_view segment = file.substr(at + 3, std::max(big_endian(file, at + 1, 2), 2U) - 2);
    if (marker == 0xe1 && segment.starts_with("Exif") && metadata.exif.empty()) metadata.exif = segment;
    if (marker == 0xe2 && segment.starts_with(kProfileMark) && segment.size() > kProfileMark.size() + 2) {
      pieces.emplace(big_endian(segment, kProfileMark.size(), 1), segment.substr(kProfileMark.size() + 2));
    }
    at += 3 + segment.size();
  }
  for (const auto& [number, piece] : pieces) metadata.icc_profile += piece;
  return metadata;
}

}  // namespace

DecodedImage decode_jpeg(std::string_view file, const Warn& warn) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
  Size size;
  int subsampling = 0;
  int color_space = 0;
  check(tjDecompressHeader3(decoder.get(), bytes, file.size(), &size.width, &size.height, &subsampling, &color_space),
        decoder.get(), file);

  const bool inks = color_space == TJCS_CMYK || color_space == TJCS_YCCK;
  expect_enough_bytes(file, size);
  DecodedImage decoded{Bitmap::allocate(size, TexelFormat::kRgba8)};
  void* texels = Bitmap::texels_of(decoded.bitmap);
  check(tjDecompress2(decoder.get(), bytes, file.size(), static_cast<uint8_t*>(texels), size.width, 0, size.height,
                      inks ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS),
        decoder.get(), file);
  const Metadata metadata = read_metadata(file);
  const Exif exif = read_exif(metadata.exif);
  decoded.orientation = exif.orientation;
  if (inks) {
    // Files hold the inks inverted, as Photoshop writes them.
    convert_inks(decoded.bitmap, metadata.icc_profile, warn);
  } else if (metadata.icc_profile.empty() && exif.is_adobe_rgb) {
    decoded.color = {.primaries = kAdobeRgb, .curve = ColorSpace::gamma(563.0 / 256)};
  } else {
    decoded.color.icc_profile = metadata.icc_profile;
  }
  return decoded;
}

}  // namespace kiln
