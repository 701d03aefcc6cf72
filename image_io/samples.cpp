#include "image_io/samples.h"

#include <tbb/parallel_for.h>

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "core/bitmap.h"
#include "core/isa_list.h"
#include "image_io/color_space.h"
#include "image_io/linear_texels.h"

namespace kiln {
namespace {

template <class Sample>
Sample sample_at(const char* samples, int64_t index) {
  Sample sample{};
  std::memcpy(&sample, samples + index * sizeof sample, sizeof sample);
  return sample;
}

template <class Sample>
std::array<Sample, 4> texel_at(const SampleLayout& layout, const char* samples, int64_t pixel, Sample white) {
  const auto at = [&](int channel) { return sample_at<Sample>(samples, pixel * layout.channels + channel); };
  if (layout.colors == 4) {
    const auto paper = [&](int ink) { return static_cast<Sample>(white - at(ink)); };
    return {paper(0), paper(1), paper(2), paper(3)};
  }
  const Sample alpha = layout.channels > layout.colors ? at(layout.colors) : white;
  if (layout.colors == 1) return {at(0), at(0), at(0), alpha};
  return {at(0), at(1), layout.colors == 3 ? at(2) : Sample(0), alpha};
}

template <class Code>
std::string integer_bitmap(const SampleLayout& layout, const char* samples, std::string_view profile,
                           const Warn& warn) {
  std::string bitmap = Bitmap::allocate(layout.size, sizeof(Code) == 1 ? TexelFormat::kRgba8 : TexelFormat::kRgba16);
  auto* texels = static_cast<std::array<Code, 4>*>(Bitmap::texels_of(bitmap));
  tbb::parallel_for(int64_t{0}, layout.size.area(),
                    [&](int64_t i) { texels[i] = texel_at(layout, samples, i, std::numeric_limits<Code>::max()); });
  if (layout.colors < 4) return bitmap;
  convert_inks(bitmap, profile, warn);
  for (int64_t i = 0; layout.has_alpha && i < layout.size.area(); ++i) {
    texels[i][3] = sample_at<Code>(samples, i * layout.channels + layout.colors);
  }
  return bitmap;
}

std::string float_bitmap(const SampleLayout& layout, const char* samples) {
  const int width = layout.size.width;
  std::string bitmap = Bitmap::allocate(layout.size, TexelFormat::kRgbaFloat);
  auto* texels = static_cast<float*>(Bitmap::texels_of(bitmap));
  tbb::parallel_for(int64_t{0}, int64_t{layout.size.height}, [&](int64_t y) {
    std::vector<float> planes(4 * width);
    const std::array rows{planes.data(), &planes[width], &planes[2 * width], &planes[3 * width]};
    for (int x = 0; x < width; ++x) {
      const std::array<float, 4> texel = texel_at(layout, samples, y * width + x, 1.0F);
      for (int channel = 0; channel < 4; ++channel) rows[channel][x] = texel[channel];
    }
    KILN_WIDE(active_isa(), join_float_texels)({rows[0], rows[1], rows[2], rows[3]}, width, texels + 4 * y * width);
  });
  return bitmap;
}

// Kodak's curve for film scans: black is 95 and white 685 of 1023, and ten times the light is 300 more.
double decode_cineon(double value) {
  const auto light = [](double code) { return std::pow(10, (code - 685) / 300); };
  return (light(value * 1023) - light(95)) / (1 - light(95));
}

}  // namespace

DecodedImage decode_samples(const SampleLayout& layout, const char* samples, std::string_view profile,
                            const Warn& warn) {
  DecodedImage decoded{.alpha = layout.is_premultiplied ? Alpha::kPremultiplied : Alpha::kStraight,
                       .orientation = Orientation::of_code(layout.orientation),
                       .is_cube_map = layout.is_cube_map};
  if (!layout.has_alpha) decoded.alpha = Alpha::kNone;
  const auto of_integers = layout.sample_bytes == 1 ? integer_bitmap<uint8_t> : integer_bitmap<uint16_t>;
  decoded.bitmap =
      layout.sample_bytes == 4 ? float_bitmap(layout, samples) : of_integers(layout, samples, profile, warn);
  if (layout.is_cineon_log) {
    decoded.color.curve = decode_cineon;
  } else if (layout.colors < 4) {
    decoded.color.icc_profile = profile;
  }
  return decoded;
}

}  // namespace kiln
