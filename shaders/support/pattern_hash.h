#pragma once

// The hashes behind Blender's procedural textures. They decide where every feature of a pattern lands, and one's result
// is often another's key, so they must keep their last bit.

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

// A place in a pattern of up to four dimensions. Those that the pattern lacks are zero.
using Coordinates = std::array<Float, 4>;

KILN_INLINE Coordinates coordinates_of(const Vec3& xyz, Float w) { return {xyz.x, xyz.y, xyz.z, w}; }
// Empty braces would clear memory, slowly.
KILN_INLINE Coordinates zero_coordinates() { return {0.0F, 0.0F, 0.0F, 0.0F}; }

// Calls visit(axis) with no loop, so that coordinates stay in registers.
template <int N, class Visit>
KILN_INLINE void for_each_axis(Visit visit) {
#pragma GCC unroll 4
  for (int axis = 0; axis < N; ++axis) visit(axis);
}

// What is left of `x`, with its sign, after whole periods are taken away.
KILN_INLINE Float within_period(Float x, float period) { return fma(hn::Trunc((x / period).raw), -period, x); }

// Jenkins 2006, "lookup3": hashword() of up to four words, with the seed 13.
class Lookup3 {
 public:
  template <class... Words>
  KILN_INLINE static Uint of(Words... words) {
    constexpr uint32_t kCount = sizeof...(words);
    const std::array<Uint, 4> key{as<Uint>(words)...};
    const Uint start = 0xdeadbeefU + 4 * kCount + 13;
    Uint a = start + key[0];
    Uint b = start + key[1];
    Uint c = start + key[2];
    if constexpr (kCount == 4) {
      stir<4, 6, 8>(a, b, c);
      stir<16, 19, 4>(a, b, c);
      a += key[3];
    }
    fold<14>(c, b);
    fold<11>(a, c);
    fold<25>(b, a);
    fold<16>(c, b);
    fold<4>(a, c);
    fold<14>(b, a);
    fold<24>(c, b);
    return c;
  }

  // From 0 to 1.
  template <class... Words>
  KILN_INLINE static Float unit(Words... words) {
    return Float(hn::ConvertTo(Float::Tag(), of(words...).raw)) * 0x1p-32F;
  }

 private:
  template <int Bits>
  KILN_INLINE static Uint rotated(Uint x) {
    return hn::RotateRight<32 - Bits>(x.raw);
  }

  template <int Bits>
  KILN_INLINE static void fold(Uint& into, Uint from) {
    into = (into ^ from) - rotated<Bits>(from);
  }

  template <int Bits>
  KILN_INLINE static void exchange(Uint& into, Uint& from, Uint third) {
    into = (into - from) ^ rotated<Bits>(from);
    from += third;
  }

  template <int First, int Second, int Third>
  KILN_INLINE static void stir(Uint& a, Uint& b, Uint& c) {
    exchange<First>(a, c, b);
    exchange<Second>(b, a, c);
    exchange<Third>(c, b, a);
  }
};

// A random colour for the bits of the first N coordinates.
template <int N>
KILN_INLINE Color white_noise(const Coordinates& key) {
  const auto [x, y, z, w] = key;
  const auto extended = [](auto... words) {
    return Color(Lookup3::unit(words...), Lookup3::unit(words..., Float(1.0F)), Lookup3::unit(words..., Float(2.0F)));
  };
  if constexpr (N == 1) return extended(x);
  if constexpr (N == 2) return extended(x, y);
  if constexpr (N == 3) return extended(x, y, z);
  if constexpr (N == 4) return {Lookup3::unit(x, y, z, w), Lookup3::unit(z, x, w, y), Lookup3::unit(w, z, y, x)};
}

// Jarzynski and Olano 2020, "Hash functions for GPU rendering": pcg2d, pcg3d and pcg4d, but in signed arithmetic and
// with the top bit dropped. The first stage takes each whole coordinate alone, so that cells in a row can share it.
inline constexpr int32_t kPcgMultiplier = 1664525;
KILN_INLINE Int pcg_key(Float whole) { return to_int(whole) * kPcgMultiplier + 1013904223; }

// N random numbers from 0 to 1.
template <int N>
KILN_INLINE Coordinates pcg_hash(std::array<Int, 4> v) {
  const auto shuffle = [&] {
    v[0] += v[1] * (N == 2 ? kPcgMultiplier : v[N - 1]);
    v[1] += v[0] * (N == 2 ? kPcgMultiplier : v[2]);
    if constexpr (N > 2) v[2] += v[0] * v[1];
    if constexpr (N > 3) v[3] += v[1] * v[2];
  };
  shuffle();
  for_each_axis<N>([&](int i) { v[i] ^= v[i] >> 16; });
  shuffle();
  Coordinates random = zero_coordinates();
  for_each_axis<N>([&](int i) { random[i] = to_float(v[i] & 0x7fffffff) * 0x1p-31F; });
  return random;
}

}  // namespace kiln::KILN_ISA
