#include "shaders/terrain/support/blue_noise.h"

#include <algorithm>
#include <array>
#include <vector>

namespace kiln {
namespace {

// Adds points at random wherever they are at least the radius from all others.
void throw_darts(std::vector<BlueNoisePoint>& points, int radius, int darts_per_cell, SplitMix& random) {
  // A cell holds one point at most, and all that are too near it lie within two cells.
  const int side = kBlueNoisePeriod * 3 / 2 / radius;
  constexpr int kEmpty = -1;
  std::vector<int> cells(side * side, kEmpty);
  const auto cell_of = [&](const BlueNoisePoint& point, int east, int south) -> int& {
    const auto wrapped = [&](int line) { return line < 0 ? line + side : line - (line >= side ? side : 0); };
    const glm::ivec2 own = glm::ivec2(point.place) * side / kBlueNoisePeriod;
    return cells[wrapped(own.y + south) * side + wrapped(own.x + east)];
  };
  const auto has_room = [&](const BlueNoisePoint& dart) {
    constexpr std::array kNearestFirst{0, -1, 1, -2, 2};
    for (const int south : kNearestFirst) {
      for (const int east : kNearestFirst) {
        const int other = cell_of(dart, east, south);
        if (other == kEmpty) continue;
        // Sixteen bits wrap round as the square does.
        const glm::vec<2, int64_t> apart(glm::vec<2, int16_t>(points[other].place - dart.place));
        if (apart.x * apart.x + apart.y * apart.y < int64_t{radius} * radius) return false;
      }
    }
    return true;
  };
  for (int index = 0; index < std::ssize(points); ++index) cell_of(points[index], 0, 0) = index;
  for (int darts = side * side * darts_per_cell; darts > 0; --darts) {
    const uint64_t bits = random.next();
    const BlueNoisePoint dart{{static_cast<uint16_t>(bits), static_cast<uint16_t>(bits >> 16)}};
    if (!has_room(dart)) continue;
    cell_of(dart, 0, 0) = static_cast<int>(points.size());
    points.push_back(dart);
  }
}

// McCool and Fiume, "Hierarchical Poisson Disk Sampling Distributions", 1992: the radius shrinks as darts are thrown.
std::vector<BlueNoisePoint> make_blue_noise() {
  std::vector<BlueNoisePoint> points;
  SplitMix random(0);
  for (int radius = 16 * kBlueNoiseSpacing; radius > kBlueNoiseSpacing; radius = radius * 7 / 8)
    throw_darts(points, radius, 1, random);
  throw_darts(points, kBlueNoiseSpacing, 10, random);
  for (size_t index = 0; index < points.size(); ++index)
    points[index].rank = (static_cast<float>(index) + 0.5F) / static_cast<float>(points.size());
  std::ranges::sort(points, {}, [](const BlueNoisePoint& point) { return std::pair(point.place.y, point.place.x); });
  return points;
}

}  // namespace

std::span<const BlueNoisePoint> blue_noise() {
  static const std::vector<BlueNoisePoint> points = make_blue_noise();
  return points;
}

}  // namespace kiln
