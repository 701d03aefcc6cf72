#include "scene/image/exr_texels.h"

#include "core/wide.h"
#include "scene/image/decoders.h"

namespace kiln::KILN_ISA {
namespace {

template <class Tag>
void join(Tag tag, const std::array<const float*, 4>& rows, int x, float* texels) {
  const auto sanitized = [&](int channel, float highest) {
    // Infinity is nearly always a sun that overflowed a half float, so it stays as bright as one can be.
    constexpr float kLargestHalf = 65504;
    const auto value = hn::LoadU(tag, rows[channel] + x);
    const auto finite = hn::IfThenElse(hn::IsInf(value), hn::Set(tag, kLargestHalf), value);
    return hn::IfThenElseZero(hn::Gt(value, hn::Zero(tag)), hn::Min(finite, hn::Set(tag, highest)));
  };
  hn::StoreInterleaved4(sanitized(0, kBrightestTexel), sanitized(1, kBrightestTexel), sanitized(2, kBrightestTexel),
                        sanitized(3, 1), tag, texels + ptrdiff_t{4} * x);
}

}  // namespace

void join_exr_texels(const std::array<const float*, 4>& rows, int count, float* texels) {
  int x = 0;
  for (; x + kLanes <= count; x += kLanes) join(Float::Tag(), rows, x, texels);
  for (; x < count; ++x) join(hn::CappedTag<float, 1>(), rows, x, texels);
}

}  // namespace kiln::KILN_ISA
