#pragma once

#include <cstddef>

#include "core/wide_records.h"
#include "render/guiding/guiding_cache.h"

namespace kiln::KILN_ISA {

// What the guiding cache holds for each lane's cell.
class GuidingCell {
 public:
  KILN_INLINE GuidingCell(const GuidingCache& guiding, Int cell) {
    const auto cells = cell.lanes();
    for (size_t first = 0; first < words_.size(); first += 4) {
      const Quad quad =
          records::load([&](int lane) { return reinterpret_cast<const float*>(&guiding.cells[cells[lane]]) + first; });
      words_[first] = as<Int>(quad.xyz.x);
      words_[first + 1] = as<Int>(quad.xyz.y);
      words_[first + 2] = as<Int>(quad.xyz.z);
      words_[first + 3] = as<Int>(quad.w);
    }
  }

  // From 1 to 255.
  KILN_INLINE Float weight(int index) const { return to_float(words_[index / 4] >> (index % 4 * 8) & 0xff); }
  // For indices below `end`. This is quicker than a gather.
  KILN_INLINE Float weight(Int index, int end) const {
    Int word = words_[0];
    for (int i = 1; 4 * i < end; ++i) word = select((index >> 2) == i, words_[i], word);
    word = select((index & 2) != 0, word >> 16, word);
    return to_float(select((index & 1) != 0, word >> 8, word) & 0xff);
  }
  KILN_INLINE static Float weight(const GuidingCache& guiding, Int cell, Int index) {
    const Int offset = cell * static_cast<int32_t>(sizeof(GuidingCache::Cell)) + index;
    const auto* bytes = reinterpret_cast<const int32_t*>(guiding.cells.data());
    return to_float(Int(hn::GatherOffset(Int::Tag(), bytes, offset.raw)) & 0xff);
  }

  KILN_INLINE Int light_copies() const { return words_[offsetof(GuidingCache::Cell, light_copies) / 4] & 0xffff; }
  KILN_INLINE Int bsdf_copies() const { return words_[offsetof(GuidingCache::Cell, bsdf_copies) / 4] >> 16; }
  KILN_INLINE Float survival() const { return as<Float>(words_[offsetof(GuidingCache::Cell, survival) / 4]); }

 private:
  std::array<Int, sizeof(GuidingCache::Cell) / 4> words_;
};

}  // namespace kiln::KILN_ISA
