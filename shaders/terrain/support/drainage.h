#pragma once

#include <cstdint>
#include <vector>

#include "core/image.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {

// One value for each cell of a whole grid, row by row.
using CellValues = std::vector<float>;

// Of the first channel of an image that covers a whole grid.
CellValues values_of(const Image& image);

// Where water leaves the land.
struct Outlets {
  // Cells at or below this are sea.
  float sea_level = 0;
  // Past the map's edge the land is taken to fall to this height, over this distance.
  float base_level = 0;
  float base_distance = 1;
};

// The tree along which each cell's water runs to the sea or off the map.
class Drainage {
 public:
  static constexpr int kSea = -1;
  static constexpr int kOffMap = -2;

  Drainage(const MapGrid& grid, Outlets outlets);

  // Finds a way out of every hollow, by flooding from the outlets, lowest ground first (Barnes et al. 2014).
  void flood(const CellValues& height);
  // Sends each cell's water down its steepest slope. Every cell must have a lower neighbour or be an outlet. Slopes
  // are weighted at random, or streams would follow the grid's eight directions (Fairfield and Leymarie 1991).
  void descend(const CellValues& height, uint32_t seed);

  // The height of the water that a cell drains into.
  float level_below(int cell, const CellValues& height) const {
    return receiver[cell] == kOffMap ? outlets_.base_level : std::max(height[receiver[cell]], outlets_.sea_level);
  }

  template <class Visit>
  void for_each_neighbour(int cell, const Visit& visit) const {
    const int x = cell % size_.width;
    const int y = cell / size_.width;
    const bool inner = !on_edge(x, y);
#pragma GCC unroll 8
    for (int k = 0; k < kNeighbourCount; ++k) {
      const int east = x + kNeighbourX[k];
      const int south = y + kNeighbourY[k];
      if (inner || (east >= 0 && south >= 0 && east < size_.width && south < size_.height)) {
        visit(south * size_.width + east, distances_[k]);
      }
    }
  }

  float cell_area() const { return distances_[0] * distances_[2]; }

  // A cell, kSea or kOffMap.
  std::vector<int> receiver;
  // Metres to the receiver.
  CellValues distance;
  // The land's cells, each after its receiver.
  std::vector<int> order;
  // Square metres that drain through each cell.
  CellValues area;

 private:
  bool on_edge(int x, int y) const { return x == 0 || y == 0 || x == size_.width - 1 || y == size_.height - 1; }
  void sort_and_accumulate();

  Size size_;
  Outlets outlets_;
  std::array<float, kNeighbourCount> distances_;
};

// A random number in [0, 1).
inline float random_share(uint32_t index, uint32_t seed) {
  uint32_t bits = (index + seed) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 15U)) * 0x846ca68bU;
  return static_cast<float>((bits ^ (bits >> 16U)) & 0xffffffU) * 0x1p-24F;
}

}  // namespace kiln
