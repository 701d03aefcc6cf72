#pragma once

// Numbers as wide as the CPU's vectors. Only *.wide.cpp files include this header, and they must have no global
// that needs a constructor: it would run at start-up, on a CPU that may lack the instructions.
//
// Every operation gives the same bits on all instruction sets that have FMA.

#include <hwy/highway.h>

#include <array>
#include <concepts>
#include <cstdint>

#include "core/rect.h"

#define KILN_INLINE [[gnu::always_inline]] inline

namespace kiln::KILN_ISA {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kLanes = HWY_LANES(float);

struct Mask {
  using Tag = hn::ScalableTag<float>;
  hn::Mask<Tag> raw;

  KILN_INLINE static Mask first(int count) { return {hn::FirstN(Tag(), count < kLanes ? count : kLanes)}; }
  KILN_INLINE static Mask every(bool set) { return first(set ? kLanes : 0); }

  KILN_INLINE friend Mask operator&(Mask a, Mask b) { return {hn::And(a.raw, b.raw)}; }
  KILN_INLINE friend Mask operator|(Mask a, Mask b) { return {hn::Or(a.raw, b.raw)}; }
  KILN_INLINE friend Mask operator^(Mask a, Mask b) { return {hn::Xor(a.raw, b.raw)}; }
  KILN_INLINE friend Mask operator!(Mask a) { return {hn::Not(a.raw)}; }
  KILN_INLINE Mask& operator&=(Mask other) { return *this = *this & other; }
  KILN_INLINE Mask& operator|=(Mask other) { return *this = *this | other; }
};

KILN_INLINE bool any(Mask mask) { return !hn::AllFalse(Mask::Tag(), mask.raw); }
KILN_INLINE bool all(Mask mask) { return hn::AllTrue(Mask::Tag(), mask.raw); }
KILN_INLINE int count(Mask mask) { return static_cast<int>(hn::CountTrue(Mask::Tag(), mask.raw)); }
// Bit i is lane i.
KILN_INLINE uint32_t lane_bits(Mask mask) {
  std::array<uint8_t, 8> bytes{};
  hn::StoreMaskBits(Mask::Tag(), mask.raw, bytes.data());
  return bytes[0] | bytes[1] << 8;
}

template <class Scalar>
struct Wide {
  using Tag = hn::ScalableTag<Scalar>;
  using Raw = hn::Vec<Tag>;
  Raw raw;

  Wide() = default;
  // NOLINTBEGIN(google-explicit-constructor): scalars convert, so that formulas read as formulas.
  KILN_INLINE Wide(Raw vector) : raw(vector) {}
  KILN_INLINE Wide(Scalar scalar) : raw(hn::Set(Tag(), scalar)) {}
  // NOLINTEND(google-explicit-constructor)

  KILN_INLINE static Wide load(const Scalar* from) { return hn::LoadU(Tag(), from); }
  // 0, 1, 2, ...
  KILN_INLINE static Wide lane_index() {
    static constexpr std::array<Scalar, 16> kIndices{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(kIndices.data());
  }
  KILN_INLINE void store(Scalar* to) const { hn::StoreU(raw, Tag(), to); }
  // Packs the chosen lanes at `to`. It may overwrite a whole vector there.
  KILN_INLINE void store_packed(Mask chosen, Scalar* to) const { Wide(hn::Compress(raw, own(chosen))).store(to); }
  KILN_INLINE std::array<Scalar, kLanes> lanes() const {
    std::array<Scalar, kLanes> values;
    store(values.data());
    return values;
  }

  KILN_INLINE friend Wide operator+(Wide a, Wide b) { return hn::Add(a.raw, b.raw); }
  KILN_INLINE friend Wide operator-(Wide a, Wide b) { return hn::Sub(a.raw, b.raw); }
  KILN_INLINE friend Wide operator*(Wide a, Wide b) { return hn::Mul(a.raw, b.raw); }
  KILN_INLINE friend Wide operator/(Wide a, Wide b) { return hn::Div(a.raw, b.raw); }
  KILN_INLINE friend Wide operator-(Wide a) { return hn::Neg(a.raw); }
  KILN_INLINE friend Wide operator&(Wide a, Wide b) { return hn::And(a.raw, b.raw); }
  KILN_INLINE friend Wide operator|(Wide a, Wide b) { return hn::Or(a.raw, b.raw); }
  KILN_INLINE friend Wide operator^(Wide a, Wide b) { return hn::Xor(a.raw, b.raw); }
  KILN_INLINE friend Wide operator<<(Wide a, int bits) { return hn::ShiftLeftSame(a.raw, bits); }
  KILN_INLINE friend Wide operator>>(Wide a, int bits) { return hn::ShiftRightSame(a.raw, bits); }
  KILN_INLINE Wide& operator+=(Wide other) { return *this = *this + other; }
  KILN_INLINE Wide& operator-=(Wide other) { return *this = *this - other; }
  KILN_INLINE Wide& operator*=(Wide other) { return *this = *this * other; }
  KILN_INLINE Wide& operator^=(Wide other) { return *this = *this ^ other; }

  KILN_INLINE friend Mask operator==(Wide a, Wide b) { return shared(hn::Eq(a.raw, b.raw)); }
  KILN_INLINE friend Mask operator!=(Wide a, Wide b) { return !(a == b); }
  KILN_INLINE friend Mask operator<(Wide a, Wide b) { return shared(hn::Lt(a.raw, b.raw)); }
  KILN_INLINE friend Mask operator>(Wide a, Wide b) { return b < a; }
  KILN_INLINE friend Mask operator>=(Wide a, Wide b) { return b <= a; }
  KILN_INLINE friend Mask operator<=(Wide a, Wide b) {
    if constexpr (std::floating_point<Scalar>) {
      return shared(hn::Le(a.raw, b.raw));
    } else {
      return !(b < a);
    }
  }

  KILN_INLINE friend Wide select(Mask mask, Wide yes, Wide no) { return hn::IfThenElse(own(mask), yes.raw, no.raw); }
  KILN_INLINE friend Wide min(Wide a, Wide b) { return hn::Min(a.raw, b.raw); }
  KILN_INLINE friend Wide max(Wide a, Wide b) { return hn::Max(a.raw, b.raw); }
  KILN_INLINE friend Wide clamp(Wide x, Wide low, Wide high) { return min(max(x, low), high); }
  KILN_INLINE friend Wide abs(Wide a) { return hn::Abs(a.raw); }
  KILN_INLINE friend Scalar lane_min(Wide a) { return hn::GetLane(hn::MinOfLanes(Tag(), a.raw)); }
  KILN_INLINE friend Scalar lane_max(Wide a) { return hn::GetLane(hn::MaxOfLanes(Tag(), a.raw)); }
  // The order of the additions depends on the instruction set.
  KILN_INLINE friend Scalar lane_sum(Wide a) { return hn::GetLane(hn::SumOfLanes(Tag(), a.raw)); }

 private:
  KILN_INLINE static hn::Mask<Tag> own(Mask mask) { return hn::RebindMask(Tag(), mask.raw); }
  KILN_INLINE static Mask shared(hn::Mask<Tag> mask) { return {hn::RebindMask(Mask::Tag(), mask)}; }
};

using Float = Wide<float>;
using Int = Wide<int32_t>;
using Uint = Wide<uint32_t>;

// The same bits as another type.
template <class To, class Scalar>
KILN_INLINE To as(Wide<Scalar> from) {
  return hn::BitCast(typename To::Tag(), from.raw);
}

KILN_INLINE Float to_float(Int x) { return hn::ConvertTo(Float::Tag(), x.raw); }
// Rounds towards zero.
KILN_INLINE Int to_int(Float x) { return hn::ConvertTo(Int::Tag(), x.raw); }

// Every index must be valid, in unused lanes too.
template <class Scalar>
KILN_INLINE Wide<Scalar> gather(const Scalar* table, Int index) {
  return hn::GatherIndex(typename Wide<Scalar>::Tag(), table, index.raw);
}

// Calls visit(x, y) for each vector of a rectangle. The last of a row may reach into an Image's spare cells.
template <class Visit>
[[gnu::flatten]] void for_each_vector(Rect rect, Visit visit) {
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); x += kLanes) visit(x, y);
  }
}

}  // namespace kiln::KILN_ISA
