#include "shaders/terrain/support/descent.h"

#include <algorithm>

#include "core/wide_math.h"

namespace kiln::KILN_ISA {
namespace {

// Chosen by eye, as the least that leaves no direction standing out in a hillshade.
constexpr float kJitter = 1.5F;
constexpr float kCornerFavour = 1.1F;

// random_share, for a vector of indices.
KILN_INLINE Float random_shares(Uint index, uint32_t seed) {
  Uint bits = (index + seed) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
  return to_float(as<Int>((bits ^ (bits >> 16)) & 0xffffffU)) * 0x1p-24F;
}

// Past the map's edge stands a wall, towards which nothing slopes.
Image walled(const CellValues& height, Size size) {
  Image ground(Rect::of(size).grown(1, 1), 1);
  for (int y = -1; y <= size.height; ++y) {
    std::fill_n(ground.cell(0, -1, y), ground.stride(), kInfinity);
    if (y >= 0 && y < size.height) std::copy_n(&height[size_t{1} * y * size.width], size.width, ground.cell(0, 0, y));
  }
  return ground;
}

}  // namespace

void choose_receivers(const Descent& descent, const CellValues& height, Drainage& drainage) {
  const auto [width, rows] = descent.size;
  const Image ground = walled(height, descent.size);
  const size_t cells = height.size();
  // The last vector of a row reaches into the next, or past the end, and leaves what is there as it was.
  drainage.receiver.resize(cells + kLanes);
  drainage.distance.resize(cells + kLanes);
  for_each_vector(Rect::of(descent.size), [&, width = width, rows = rows](int x, int y) {
    const int first = y * width + x;
    const Int column = Int::lane_index() + x;
    const Int cell = Int::lane_index() + first;
    const Float here = Float::load(ground.cell(0, x, y));
    // Where rounding has left a cell level with its receiver, it keeps it.
    Int best = Int::load(&drainage.receiver[first]);
    Float best_distance = Float::load(&drainage.distance[first]);
    const Mask is_land = (column < width) & (best != Drainage::kSea);
    if (!any(is_land)) return;
    Float steepest = 0.0F;
    const auto consider = [&](Mask lanes, Int neighbour, Float level, float metres) {
      const Float jitter = kJitter * random_shares(as<Uint>(cell) * 0x85ebca77U + as<Uint>(neighbour), descent.seed);
      const Float weight = (metres == descent.distances[4] ? kCornerFavour : 1.0F) * (1.0F + jitter);
      const Float slope = (here - level) * (weight / metres);
      const Mask is_steeper = lanes & (slope > steepest);
      best = select(is_steeper, neighbour, best);
      best_distance = select(is_steeper, metres, best_distance);
      steepest = select(is_steeper, slope, steepest);
    };
    for (int k = 0; k < kNeighbourCount; ++k) {
      const Float level = Float::load(ground.cell(0, x + kNeighbourX[k], y + kNeighbourY[k]));
      consider(is_land, cell + (kNeighbourY[k] * width + kNeighbourX[k]), max(level, descent.outlets.sea_level),
               descent.distances[k]);
    }
    const Mask on_edge = is_land & (Mask::every(y == 0 || y == rows - 1) | (column == 0) | (column == width - 1));
    if (any(on_edge)) consider(on_edge, Drainage::kOffMap, descent.outlets.base_level, descent.outlets.base_distance);
    best.store(&drainage.receiver[first]);
    best_distance.store(&drainage.distance[first]);
  });
  drainage.receiver.resize(cells);
  drainage.distance.resize(cells);
}

}  // namespace kiln::KILN_ISA
