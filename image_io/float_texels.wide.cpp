#include <algorithm>

#include "core/wide_math.h"
#include "image_io/decoders.h"
#include "image_io/linear_texels.h"

namespace kiln::KILN_ISA {
namespace {

template <class Tag>
void join(Tag tag, const std::array<const float*, 4>& rows, int x, float* texels) {
  const auto sanitized = [&](int channel, float lowest, float highest) {
    // Infinity is nearly always a sun that overflowed a half float, so it stays as bright as one can be.
    constexpr float kLargestHalf = 65504;
    const auto value = hn::LoadU(tag, rows[channel] + x);
    const auto finite = hn::IfThenElse(hn::IsInf(value), hn::CopySign(hn::Set(tag, kLargestHalf), value), value);
    return hn::IfThenZeroElse(hn::IsNaN(value), hn::Clamp(finite, hn::Set(tag, lowest), hn::Set(tag, highest)));
  };
  const auto color = [&](int channel) { return sanitized(channel, -kBrightestTexel, kBrightestTexel); };
  hn::StoreInterleaved4(color(0), color(1), color(2), sanitized(3, 0, 1), tag, texels + ptrdiff_t{4} * x);
}

}  // namespace

void join_float_texels(const std::array<const float*, 4>& rows, int count, float* texels) {
  int x = 0;
  for (; x + kLanes <= count; x += kLanes) join(Float::Tag(), rows, x, texels);
  for (; x < count; ++x) join(hn::CappedTag<float, 1>(), rows, x, texels);
}

void encode_srgb_texels(const float* texels, int count, uint16_t* codes) {
  const Mask is_alpha = (Int::lane_index() & 3) == 3;
  const auto encode = [&](const float* values) {
    const Float linear = saturate(Float::load(values));
    return to_int(fma(select(is_alpha, linear, encode_srgb(linear)), 65535.0F, 0.5F)).lanes();
  };
  int i = 0;
  for (; i + kLanes <= 4 * count; i += kLanes) std::ranges::copy(encode(texels + i), codes + i);
  std::array<float, kLanes> rest{};
  std::copy(texels + i, texels + 4 * count, rest.begin());
  std::copy_n(encode(rest.data()).begin(), 4 * count - i, codes + i);
}

}  // namespace kiln::KILN_ISA
