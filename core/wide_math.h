#pragma once

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <numbers>

#include "core/wide.h"

// Highway's maths needs highway.h before it.

namespace kiln::KILN_ISA {

inline constexpr float kPi = std::numbers::pi_v<float>;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// a * b + c, rounded once where the CPU has FMA.
KILN_INLINE Float fma(Float a, Float b, Float c) { return hn::MulAdd(a.raw, b.raw, c.raw); }
KILN_INLINE Float square(Float x) { return x * x; }
KILN_INLINE Float sqrt(Float x) { return hn::Sqrt(x.raw); }
// For values that rounding may have pushed below zero.
KILN_INLINE Float safe_sqrt(Float x) { return sqrt(max(x, 0.0F)); }
KILN_INLINE Float floor(Float x) { return hn::Floor(x.raw); }
KILN_INLINE Float round(Float x) { return hn::Round(x.raw); }
KILN_INLINE Float fract(Float x) { return x - floor(x); }
KILN_INLINE Float copy_sign(Float magnitude, Float sign) { return hn::CopySign(magnitude.raw, sign.raw); }
KILN_INLINE Mask is_finite(Float x) { return abs(x) < kInfinity; }

KILN_INLINE Float saturate(Float x) { return clamp(x, 0.0F, 1.0F); }
KILN_INLINE Float mix(Float a, Float b, Float t) { return fma(b - a, t, a); }
KILN_INLINE Float smoothstep(Float low, Float high, Float x) {
  const Float t = saturate((x - low) / (high - low));
  return t * t * fma(t, -2.0F, 3.0F);
}

inline Float exp(Float x) { return hn::Exp(Float::Tag(), x.raw); }
inline Float log(Float x) { return hn::Log(Float::Tag(), x.raw); }
// Zero where the base is not positive.
inline Float pow(Float base, Float exponent) { return select(base > 0.0F, exp(log(base) * exponent), 0.0F); }
inline Float sin(Float x) { return hn::Sin(Float::Tag(), x.raw); }
inline Float cos(Float x) { return hn::Cos(Float::Tag(), x.raw); }
inline Float acos(Float x) { return hn::Acos(Float::Tag(), x.raw); }
inline Float atan(Float x) { return hn::Atan(Float::Tag(), x.raw); }
inline Float atan2(Float y, Float x) {
  const Float across = abs(x);
  const Float up = abs(y);
  const Float octant = atan(min(across, up) / max(max(across, up), std::numeric_limits<float>::min()));
  const Float quadrant = select(up > across, kPi / 2 - octant, octant);
  return copy_sign(select(x < 0.0F, kPi - quadrant, quadrant), y);
}

// A permutation of the integers in which every input bit affects every output bit. The constants are those of
// Wellons's "lowbias32".
KILN_INLINE Uint mix_bits(Uint x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

// The top 24 bits, as a number in [0, 1).
KILN_INLINE Float to_unit(Uint bits) { return to_float(as<Int>(bits >> 8)) * 0x1p-24F; }

// The transfer functions of IEC 61966-2-1.
inline Float encode_srgb(Float linear) {
  return select(linear <= 0.0031308F, linear * 12.92F, fma(pow(linear, 1 / 2.4F), 1.055F, -0.055F));
}

inline Float decode_srgb(Float encoded) {
  return select(encoded <= 0.04045F, encoded / 12.92F, pow((encoded + 0.055F) / 1.055F, 2.4F));
}

}  // namespace kiln::KILN_ISA
