// The DDS files that OpenImageIO 2 does not know: most of those with a Direct3D 10 header, and those of floats.

#include <half.h>

#include <algorithm>
#include <array>

#include "core/bitmap.h"
#include "core/error.h"
#include "image_io/samples.h"

namespace kiln {
namespace {

constexpr size_t kCodeAt = 84;
constexpr size_t kHeaderBytes = 128;
constexpr size_t kDx10Bytes = 20;

uint32_t word_at(std::string_view file, size_t start) { return little_endian(file, start, 4); }

bool has_dx10_header(std::string_view file) {
  return file.starts_with("DDS ") && file.size() >= kHeaderBytes + kDx10Bytes && file.substr(kCodeAt, 4) == "DX10";
}

enum class Storage : uint8_t { kBytes, kBlueFirst, kTenBits, kShorts, kHalves, kFloats };

struct PlainFormat {
  // Its DXGI_FORMAT, that of its sRGB twin, and its D3DFORMAT. Zero where there is none.
  uint32_t dxgi, dxgi_srgb, d3d;
  Storage storage;
  int channels;
  int pixel_bytes;
};

constexpr auto kPlainFormats = std::to_array<PlainFormat>({
    {2, 0, 116, Storage::kFloats, 4, 16},
    {6, 0, 0, Storage::kFloats, 3, 12},
    {41, 0, 114, Storage::kFloats, 1, 4},
    {10, 0, 113, Storage::kHalves, 4, 8},
    {54, 0, 111, Storage::kHalves, 1, 2},
    {11, 0, 36, Storage::kShorts, 4, 8},
    {56, 0, 0, Storage::kShorts, 1, 2},
    {24, 0, 0, Storage::kTenBits, 4, 4},
    {28, 29, 0, Storage::kBytes, 4, 4},
    {61, 0, 0, Storage::kBytes, 1, 1},
    {87, 91, 0, Storage::kBlueFirst, 4, 4},
    {88, 93, 0, Storage::kBlueFirst, 3, 4},
});

// Appends one pixel's channels, as a SampleLayout has them.
void append_pixel(std::string_view pixel, const PlainFormat& format, std::string& samples) {
  const auto append = [&](auto sample) { samples.append(reinterpret_cast<const char*>(&sample), sizeof sample); };
  for (int channel = 0; channel < format.channels; ++channel) {
    if (format.storage == Storage::kBlueFirst) {
      append(pixel[channel < 3 ? 2 - channel : 3]);
    } else if (format.storage == Storage::kTenBits) {
      const uint32_t most = channel < 3 ? 1023 : 3;
      append(static_cast<uint16_t>((word_at(pixel, 0) >> 10 * channel & most) * 65535 / most));
    } else {
      append(imath_half_to_float(little_endian(pixel, 2 * channel, 2)));
    }
  }
}

}  // namespace

std::optional<DecodedImage> decode_plain_dds(std::string_view file) {
  if (!file.starts_with("DDS ") || file.size() < kHeaderBytes) return std::nullopt;
  const bool is_dx10 = has_dx10_header(file);
  const uint32_t code = word_at(file, is_dx10 ? kHeaderBytes : kCodeAt);
  const auto* format = std::ranges::find_if(kPlainFormats, [&](const PlainFormat& each) {
    return is_dx10 ? code == each.dxgi || code == each.dxgi_srgb : code == each.d3d;
  });
  if (code == 0 || format == kPlainFormats.end()) return std::nullopt;

  constexpr std::array kSampleBytes{1, 1, 2, 2, 4, 4};
  constexpr uint32_t kCubeMapFlag = 0x200;
  const SampleLayout layout{.size = {static_cast<int>(word_at(file, 16)), static_cast<int>(word_at(file, 12))},
                            .colors = std::min(format->channels, 3),
                            .channels = format->channels,
                            .sample_bytes = kSampleBytes[static_cast<size_t>(format->storage)],
                            .has_alpha = format->channels == 4,
                            .is_cube_map = (word_at(file, 112) & kCubeMapFlag) != 0};
  Bitmap::check_size(layout.size);
  const size_t bytes = layout.size.area() * format->pixel_bytes;
  const std::string_view pixels = file.substr(kHeaderBytes + (is_dx10 ? kDx10Bytes : 0), bytes);
  if (pixels.size() < bytes) throw InputError("the DDS image is cut short");
  if (format->storage == Storage::kBytes || format->storage == Storage::kShorts ||
      format->storage == Storage::kFloats) {
    return decode_samples(layout, &pixels.front(), "", ignore_warning);
  }
  std::string samples;
  for (size_t at = 0; at < bytes; at += format->pixel_bytes) {
    append_pixel(pixels.substr(at, format->pixel_bytes), *format, samples);
  }
  return decode_samples(layout, samples.data(), "", ignore_warning);
}

std::string plainer_dds(std::string_view file) {
  if (!has_dx10_header(file)) return {};
  // Each kind of block has three codes in a row: typeless, plain, and sRGB or signed.
  const uint32_t code = word_at(file, kHeaderBytes);
  constexpr uint32_t kBc1 = 70;
  constexpr uint32_t kBc7 = 97;
  if (code == kBc7 || code == kBc7 + 2) return std::string(file).replace(kHeaderBytes, 1, 1, kBc7 + 1);
  constexpr std::array kOlderNames{"DXT1", "DXT3", "DXT5", "ATI1", "ATI2"};
  const bool is_signed = code == 81 || code == 84;
  if (code < kBc1 || code >= kBc1 + 3 * kOlderNames.size() || is_signed) return {};
  return std::string(file).erase(kHeaderBytes, kDx10Bytes).replace(kCodeAt, 4, kOlderNames[(code - kBc1) / 3]);
}

}  // namespace kiln
