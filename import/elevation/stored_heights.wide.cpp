#include <algorithm>

#include "core/wide_math.h"
#include "import/elevation/height_reader.h"
#include "shaders/terrain/support/voids.h"

namespace kiln::KILN_ISA {

glm::vec2 convert_heights(const StoredHeights& meaning, std::span<float> values) {
  // Many files mark gaps with the most negative float, and do not declare it.
  constexpr float kLargestHeight = 1e30F;
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> floats;
  const auto scale = hn::Set(doubles, meaning.scale);
  const auto offset = hn::Set(doubles, meaning.offset);
  Float lowest = kInfinity;
  Float highest = -kInfinity;
  const auto convert = [&](float* cells) {
    const auto half = [&](int first) {
      return hn::DemoteTo(floats,
                          hn::Add(hn::Mul(hn::PromoteTo(doubles, hn::LoadU(floats, cells + first)), scale), offset));
    };
    const Float height = hn::Combine(Float::Tag(), half(kLanes / 2), half(0));
    const Float stored = Float::load(cells);
    const Mask known =
        (stored != meaning.nodata) & (max(abs(stored), abs(height)) < kLargestHeight) & is_finite(stored);
    select(known, height, kVoidHeight).store(cells);
    lowest = min(lowest, select(known, height, kInfinity));
    highest = max(highest, select(known, height, -kInfinity));
  };
  const size_t whole = values.size() / kLanes * kLanes;
  for (size_t at = 0; at < whole; at += kLanes) convert(&values[at]);
  std::array<float, kLanes> rest = Float(kInfinity).lanes();
  std::ranges::copy(values.subspan(whole), rest.begin());
  convert(rest.data());
  std::copy_n(rest.begin(), values.size() - whole, values.data() + whole);
  return {lane_min(lowest), lane_max(highest)};
}

}  // namespace kiln::KILN_ISA
