#pragma once

// What the nodes that shape a landform are written with. Their constants were chosen by eye, against hillshades.

#include "core/check.h"
#include "core/wide_vector.h"
#include "shaders/terrain/support/angles.h"
#include "shaders/terrain/support/gradient.h"
#include "shaders/terrain/support/noise.h"

namespace kiln::KILN_ISA {

inline constexpr Parameter kGroundParameter{.name = "input",
                                            .type = Type::kNumberOrNode,
                                            .fallback = "0",
                                            .unit = "m",
                                            .help = "The ground that it is put on."};
inline constexpr Parameter kCenterParameter{.name = "center",
                                            .type = Type::kVector2,
                                            .fallback = "[0, 0]",
                                            .range = {-1e8, 1e8},
                                            .unit = "m",
                                            .help = "East and south of the middle of the map."};

inline float number_or(const Value& value, float fallback) { return value.is_null() ? fallback : value.number(); }

// Where the middle of the map lies in the endless world of noise.
inline glm::dvec2 middle_of(const MapGrid& grid) { return grid.origin + grid.extent / 2.0; }

KILN_INLINE Float length(const Vec2& vector) { return steepness(vector); }

// The lower of two surfaces, with the crease between them rounded where they are within `width` of each other.
KILN_INLINE Float smooth_min(Float a, Float b, Float width) {
  return min(a, b) - square(max(width - abs(a - b), 0.0F)) / (4.0F * width);
}
KILN_INLINE Float smooth_max(Float a, Float b, Float width) { return -smooth_min(-a, -b, width); }

// Ribs and branching gullies that run down a slope, with no simulation. Each layer is a wave across the slope that the
// layers before it have left: phasor noise (Tricard et al. 2019), steered as in Johansen's erosion filter.
class GullyPattern {
 public:
  // `spacing` is the metres between the largest gullies.
  GullyPattern(double spacing, int octaves, uint32_t seed, glm::dvec2 anchor = {})
      : layers_(noise_layers(spacing * kWavesInCell, octaves, seed, 0.45F, anchor)) {}

  // From about -1 in the gullies to 1 on the ribs. Only the direction of `slope` counts.
  Float operator()(const Vec2& place, const Vec2& slope) const;

 private:
  static constexpr float kWavesInCell = 0.9F;

  std::vector<NoiseLayer> layers_;
};

}  // namespace kiln::KILN_ISA
