#pragma once

// Hue in turns, saturation, and value or lightness: Smith 1978, "Color gamut transform pairs".

#include "shaders/nodes/support/safe_math.h"

namespace kiln::KILN_ISA {

KILN_INLINE Float hue_of(const Color& color) {
  const Float high = max_component(color);
  const Mask is_red = color.x == high;
  const Mask is_green = color.y == high;
  const Float lean = select(is_red, color.y - color.z, select(is_green, color.z - color.x, color.x - color.y));
  const Float sixths = safe_divide(lean, high - min_component(color));
  return (sixths + select(is_red, 6.0F * one_if(sixths < 0.0F), select(is_green, Float(2.0F), 4.0F))) / 6.0F;
}

// The brightest and most saturated colour of a hue from 0 to 1.
KILN_INLINE Color pure_color(Float hue) {
  const Float sixths = hue * 6.0F;
  return {saturate(abs(sixths - 3.0F) - 1.0F), saturate(2.0F - abs(sixths - 2.0F)),
          saturate(2.0F - abs(sixths - 4.0F))};
}

inline Vec3 to_hsv(const Color& color) {
  const Float value = max_component(color);
  const Float saturation = safe_divide(value - min_component(color), value);
  return {select(saturation == 0.0F, 0.0F, hue_of(color)), saturation, value};
}

// Outside 0 to 1, Cycles repeats the last sixth of the hues.
inline Color from_hsv(const Vec3& hsv) {
  const Float hue = select((hsv.x < 0.0F) | (hsv.x > 1.0F), (5.0F + fract(hsv.x * 6.0F)) / 6.0F, hsv.x);
  return mix(Color(1.0F), pure_color(hue), hsv.y) * hsv.z;
}

inline Vec3 to_hsl(const Color& color) {
  const Float high = max_component(color);
  const Float low = min_component(color);
  return {hue_of(color), safe_divide(high - low, min(high + low, 2.0F - high - low)), min((high + low) * 0.5F, 1.0F)};
}

inline Color from_hsl(const Vec3& hsl) {
  return fma(pure_color(hsl.x) - Color(0.5F), (1.0F - abs(fma(hsl.z, 2.0F, -1.0F))) * hsl.y, Color(hsl.z));
}

}  // namespace kiln::KILN_ISA
