#pragma once

#include <utility>

#include "core/wide_math.h"
#include "shaders/post/support/pixels.h"
#include "shaders/tone_map.h"

namespace kiln::KILN_ISA {

KILN_INLINE Color load_color(const ColorRun& run, int index) {
  return {Float::load(&run.planes[0][index]), Float::load(&run.planes[1][index]), Float::load(&run.planes[2][index])};
}

KILN_INLINE void store_color(const Color& color, ColorRun& run, int index) {
  color.x.store(&run.planes[0][index]);
  color.y.store(&run.planes[1][index]);
  color.z.store(&run.planes[2][index]);
}

// Makes a colour finite and not negative, and keeps it where every curve's arithmetic stays finite.
KILN_INLINE Color displayable(const Color& color) {
  return per_channel(color, [](Float value) { return select(value > 0.0F, min(value, 1e15F), 0.0F); });
}

inline Color to_srgb_display(const Color& linear) {
  return {encode_srgb(saturate(linear.x)), encode_srgb(saturate(linear.y)), encode_srgb(saturate(linear.z))};
}

using ColorMatrix = std::array<glm::vec3, 3>;  // rows

KILN_INLINE Color transform(const ColorMatrix& matrix, const Color& color) {
  return {dot(color, matrix[0]), dot(color, matrix[1]), dot(color, matrix[2])};
}

template <class Curve>
KILN_INLINE void map_colors(ColorRun& run, const Curve& curve) {
  for (int index = 0; index < run.count; index += kLanes) store_color(curve(load_color(run, index)), run, index);
}

// The tone map that is one function from a linear colour to an encoded one.
template <class Curve>
std::unique_ptr<ToneMap> from_curve(Curve curve) {
  class CurveToneMap : public ToneMap {
   public:
    explicit CurveToneMap(Curve function) : curve_(std::move(function)) {}
    void apply(ColorRun& run) const override { map_colors(run, curve_); }

   private:
    Curve curve_;
  };
  return std::make_unique<CurveToneMap>(std::move(curve));
}

}  // namespace kiln::KILN_ISA
