#include "image_io/node_texture.h"

#include <algorithm>

#include "shaders/support/picture_sampler.h"

namespace kiln::KILN_ISA {
namespace {

// The texels of the larger level that one of the smaller covers along an axis: two, or parts of three if it is odd.
struct Cover {
  Cover(Int at, int larger, int smaller) : count(larger == 2 * smaller ? 2 : 3) {
    const auto total = static_cast<float>(larger);
    // Lengths are in units of 1 / smaller of a texel, in which all ends are whole numbers.
    const Int start = at * larger;
    const Int first = count == 2 ? at + at : max(at + at - 1, 0);
    for (int i = 0; i < count; ++i) {
      const Int overlap = min(start + larger, (first + i + 1) * smaller) - max(start, (first + i) * smaller);
      index[i] = min(first + i, larger - 1);
      weight[i] = to_float(max(overlap, 0)) / total;
    }
  }

  int count;
  std::array<Int, 3> index;
  std::array<Float, 3> weight;
};

template <class Number>
void store(const Quad& texels, int count, void* row, int x) {
  const auto coded = [](Float value) {
    if constexpr (std::is_integral_v<Number>) {
      return to_int(round(saturate(value) * static_cast<float>(std::numeric_limits<Number>::max()))).lanes();
    } else {
      return value.lanes();
    }
  };
  const std::array channels{coded(texels.xyz.x), coded(texels.xyz.y), coded(texels.xyz.z), coded(texels.w)};
  Number* to = static_cast<Number*>(row) + 4 * x;
  for (int lane = 0; lane < count; ++lane) {
    for (const auto& channel : channels) *to++ = static_cast<Number>(channel[lane]);
  }
}

}  // namespace

void halve_row(const Bitmap& larger, bool is_srgb, Size size, int y, void* row) {
  const Cover rows(y, larger.size().height, size.height);
  const void* texels = larger.texels();
  for (int x = 0; x < size.width; x += kLanes) {
    const Cover columns(min(Int::lane_index() + x, size.width - 1), larger.size().width, size.width);
    Quad mean{Vec3(0.0F), 0.0F};
    for (int j = 0; j < rows.count; ++j) {
      for (int i = 0; i < columns.count; ++i) {
        const Quad value = texel(texels, larger.format(), rows.index[j] * larger.size().width + columns.index[i]);
        const Float weight = rows.weight[j] * columns.weight[i];
        mean = {fma(is_srgb ? decode_bright_srgb(value.xyz) : value.xyz, weight, mean.xyz),
                fma(value.w, weight, mean.w)};
      }
    }
    if (is_srgb) mean.xyz = {encode_srgb(mean.xyz.x), encode_srgb(mean.xyz.y), encode_srgb(mean.xyz.z)};
    const int count = std::min(kLanes, size.width - x);
    if (larger.format() == TexelFormat::kRgba8) store<uint8_t>(mean, count, row, x);
    if (larger.format() == TexelFormat::kRgba16) store<uint16_t>(mean, count, row, x);
    if (larger.format() == TexelFormat::kRgbaFloat) store<float>(mean, count, row, x);
  }
}

}  // namespace kiln::KILN_ISA
