#pragma once

#include <utility>

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

KILN_INLINE Uint reverse_bits(Uint x) {
  const hn::Repartition<uint8_t, Uint::Tag> bytes;
  using Table = std::array<uint8_t, 16>;
  alignas(16) static constexpr Table kNibbles{0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
  alignas(16) static constexpr Table kByteOrder{3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12};
  const auto reversed = [&](Uint nibbles) {
    return Uint(hn::TableLookupBytes(hn::LoadDup128(bytes, kNibbles.data()), (nibbles & 0x0f0f0f0fU).raw));
  };
  const Uint within_bytes = reversed(x) << 4 | reversed(x >> 4);
  return hn::BitCast(Uint::Tag(), hn::TableLookupBytes(within_bytes.raw, hn::LoadDup128(bytes, kByteOrder.data())));
}

// Owen-scrambled Sobol points, a pair of dimensions at a time, with each pair's order shuffled on its own: Burley
// 2020, "Practical hash-based Owen scrambling". Any run of a power of two samples from the start is stratified.
class Sampler {
 public:
  KILN_INLINE Sampler(Uint seed, Uint sample) : seed_(seed), reversed_sample_(reverse_bits(sample)) {}

  // The same sample, with a new set of dimensions.
  KILN_INLINE Sampler renewed() const {
    Sampler other = *this;
    other.seed_ = mix_bits(seed_ ^ ~0U);
    return other;
  }

  KILN_INLINE Vec2 pair(uint32_t dimension) const {
    const Uint seed = seed_for(dimension);
    const Uint index = shuffled(seed);
    // Sobol's second dimension multiplies the index by Pascal's triangle, modulo two.
    Uint second = index;
    second ^= (second >> 1) & 0x55555555U;
    second ^= (second >> 2) & 0x33333333U;
    second ^= (second >> 4) & 0x0f0f0f0fU;
    second ^= (second >> 8) & 0x00ff00ffU;
    second ^= second >> 16;
    return {finish(index, mix_bits(seed + 1U)), finish(second, mix_bits(seed + 2U))};
  }

  // Sobol's third dimension, which is stratified together with the two of pair().
  KILN_INLINE Float third(uint32_t dimension) const {
    const Uint seed = seed_for(dimension);
    Uint index = shuffled(seed);
    Uint digits = 0U;
    // Its direction numbers, with their bits reversed, follow from the polynomial x^2 + x + 1.
    uint32_t direction = 1;
    uint32_t next = 3;
    for (int bit = 0; bit < 32; ++bit, index = index >> 1) {
      digits ^= (Uint(0U) - (index & 1U)) & direction;
      direction = std::exchange(next, next ^ direction ^ direction << 2);
    }
    return finish(digits, mix_bits(seed + 3U));
  }

  KILN_INLINE Float single(uint32_t dimension) const {
    const Uint seed = seed_for(dimension);
    return finish(shuffled(seed), mix_bits(seed + 1U));
  }

 private:
  // Each bit is flipped by a hash of the bits below it. The constants are Vegdahl's, for Laine and Karras's scheme.
  KILN_INLINE static Uint scramble(Uint x, Uint seed) {
    x ^= x * 0x3d20adeaU;
    x = (x + seed) * (seed >> 16 | 1U);
    x ^= x * 0x05526c56U;
    return x ^ (x * 0x53a22864U);
  }

  KILN_INLINE Uint seed_for(uint32_t dimension) const { return mix_bits(seed_ + dimension * 0x9e3779b9U); }
  KILN_INLINE Uint shuffled(Uint seed) const { return reverse_bits(scramble(reversed_sample_, seed)); }
  KILN_INLINE static Float finish(Uint digits, Uint seed) { return to_unit(reverse_bits(scramble(digits, seed))); }

  Uint seed_;
  Uint reversed_sample_;
};

}  // namespace kiln::KILN_ISA
