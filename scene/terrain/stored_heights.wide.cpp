#include "scene/terrain/stored_heights.h"

#include "core/wide.h"
#include "shaders/terrain/support/voids.h"

namespace kiln::KILN_ISA {

int convert_heights(const StoredHeights& meaning, const float* stored, int cells, float* heights) {
  // Many files mark gaps with the most negative float, and do not declare it.
  constexpr float kLargestHeight = 1e30F;
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> floats;
  const auto scale = hn::Set(doubles, meaning.scale);
  const auto offset = hn::Set(doubles, meaning.offset);
  for (int x = 0; x < cells; x += kLanes / 2) {
    const auto value = hn::PromoteTo(doubles, hn::LoadU(floats, stored + x));
    hn::StoreU(hn::DemoteTo(floats, hn::Add(hn::Mul(value, scale), offset)), floats, heights + x);
  }
  const Float nodata = meaning.nodata;
  int gaps = 0;
  for (int x = 0; x < cells; x += kLanes) {
    const Float height = Float::load(heights + x);
    const Mask gap = (Float::load(stored + x) == nodata) | !(abs(height) < kLargestHeight);
    select(gap, kVoidHeight, height).store(heights + x);
    gaps += count(gap & Mask::first(cells - x));
  }
  return gaps;
}

}  // namespace kiln::KILN_ISA
