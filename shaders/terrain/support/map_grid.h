#pragma once

#include <array>
#include <cmath>
#include <glm/vec2.hpp>

#include "core/rect.h"
#include "core/value.h"

namespace kiln {

// Samples over the map. The first lies on its north-west corner and the last on its south-east one, so grids of all
// sizes cover the same land. x runs east, and z (the y of a vector or a rectangle) south.
struct MapGrid {
  Size size;
  glm::dvec2 extent{};  // metres
  glm::dvec2 origin{};  // of the first sample

  // `map` has an "extent" and an "origin".
  static MapGrid of(const Value& map, Size size);

  glm::dvec2 spacing() const { return extent / glm::dvec2(size.width - 1, size.height - 1); }
  glm::dvec2 position(int x, int y) const { return origin + glm::dvec2(x, y) * spacing(); }
  double finest_spacing() const { return std::min(spacing().x, spacing().y); }

  MapGrid resized(Size other) const { return {other, extent, origin}; }
  // The size whose samples are about this far apart, or this grid's own along an axis where that is coarser.
  Size coarsened(double metres) const;
};

glm::dvec2 precise_pair(const Value& pair);
Size size_of_pair(const Value& pair);
Value pair_of(Size size);

// The eight cells around one: the four that share a side, then the corners. Neighbour k ^ 1 is opposite neighbour k.
inline constexpr int kNeighbourCount = 8;
inline constexpr std::array<int, kNeighbourCount> kNeighbourX{1, -1, 0, 0, 1, -1, 1, -1};
inline constexpr std::array<int, kNeighbourCount> kNeighbourY{0, 0, 1, -1, 1, -1, -1, 1};

inline std::array<float, kNeighbourCount> neighbour_distances(glm::dvec2 spacing) {
  const glm::vec2 side(spacing);
  const float corner = std::sqrt(side.x * side.x + side.y * side.y);
  return {side.x, side.x, side.y, side.y, corner, corner, corner, corner};
}

}  // namespace kiln
