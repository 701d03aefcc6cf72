#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "core/bitmap.h"
#include "core/error.h"
#include "scene/image/decoders.h"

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

// Files hold the inks inverted, as Photoshop writes them.
void convert_inks(std::span<std::array<uint8_t, 4>> texels) {
  for (auto& texel : texels) {
    for (int channel = 0; channel < 3; ++channel) texel[channel] = (texel[channel] * texel[3] + 127) / 255;
    texel[3] = 255;
  }
}

}  // namespace

std::string decode_jpeg(std::string_view file) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
  Size size;
  int subsampling = 0;
  int color_space = 0;
  check(tjDecompressHeader3(decoder.get(), bytes, file.size(), &size.width, &size.height, &subsampling, &color_space),
        decoder.get(), file);

  const bool inks = color_space == TJCS_CMYK || color_space == TJCS_YCCK;
  expect_enough_bytes(file, size);
  std::string bitmap = Bitmap::allocate(size, TexelFormat::kRgba8);
  void* texels = Bitmap::texels_of(bitmap);
  check(tjDecompress2(decoder.get(), bytes, file.size(), static_cast<uint8_t*>(texels), size.width, 0, size.height,
                      inks ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS),
        decoder.get(), file);
  if (inks) convert_inks({static_cast<std::array<uint8_t, 4>*>(texels), static_cast<size_t>(size.area())});
  return bitmap;
}

}  // namespace kiln
