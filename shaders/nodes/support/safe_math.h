#pragma once

// Arithmetic that gives zero where it is undefined, as Blender's nodes do.

#include "core/wide_vector.h"

namespace kiln::KILN_ISA {

KILN_INLINE Float safe_divide(Float a, Float b) { return select(b == 0.0F, 0.0F, a / b); }
KILN_INLINE Vec3 safe_divide(const Vec3& a, const Vec3& b) {
  return {safe_divide(a.x, b.x), safe_divide(a.y, b.y), safe_divide(a.z, b.z)};
}

KILN_INLINE Float one_if(Mask condition) { return select(condition, Float(1.0F), 0.0F); }

// Highway's exp() is undefined past 104, which is already infinite.
inline Float safe_exp(Float x) { return select(x > 88.7F, kInfinity, exp(clamp(x, -104.0F, 88.7F))); }

// A negative base needs a whole exponent. Small whole exponents multiply, so that 2 cubed is exactly 8.
inline Float safe_power(Float base, Float exponent) {
  constexpr int kBits = 5;
  const Mask is_whole = exponent == floor(exponent);
  const Mask is_small = is_whole & (abs(exponent) < static_cast<float>(1 << kBits));
  Float result = 1.0F;
  if (any(is_small)) {
    const Int bits = to_int(abs(exponent));
    Float factor = base;
    for (int bit = 0; bit < kBits; ++bit, factor *= factor) {
      result = select((bits & (1 << bit)) != 0, result * factor, result);
    }
    result = select(exponent < 0.0F, safe_divide(1.0F, result), result);
    if (all(is_small)) return result;
  }
  const Float size = safe_exp(log(abs(base)) * exponent);
  const Float sign = select(fract(exponent * 0.5F) == 0.0F, 1.0F, base);
  const Mask is_defined = (base > 0.0F) | ((base < 0.0F) & is_whole);
  return select(is_small, result, select(is_defined, copy_sign(size, sign), 0.0F));
}

}  // namespace kiln::KILN_ISA
