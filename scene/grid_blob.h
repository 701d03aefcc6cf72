#pragma once

// A sparse grid of voxels, laid out so that it is read in place. Space is cut into nodes, each of 8 x 8 x 8 bricks,
// each of 8 x 8 x 8 voxels. Nodes and bricks that are alike are stored once. A brick also holds the first voxels of
// those after it, so that the eight corners of any cell are in one brick. In every table z varies fastest.

#include <glm/mat4x3.hpp>
#include <glm/vec3.hpp>
#include <span>

#include "core/blob.h"

namespace kiln {

inline constexpr int kBrickSide = 8;
inline constexpr int kBricksInNode = kBrickSide * kBrickSide * kBrickSide;
inline constexpr int kNodeSide = kBrickSide * kBrickSide;  // in voxels
inline constexpr int kStoredSide = kBrickSide + 1;
inline constexpr int kStoredVoxels = kStoredSide * kStoredSide * kStoredSide;

// Where a place lies in the table of a box of this size.
constexpr size_t table_index(const glm::ivec3& place, const glm::ivec3& size) {
  return (static_cast<size_t>(place.x) * size.y + place.y) * size.z + place.z;
}

// Visits the places from `low` up to and including `high`, in the order of a table.
template <class Visit>
void for_each_place(const glm::ivec3& low, const glm::ivec3& high, const Visit& visit) {
  for (int x = low.x; x <= high.x; ++x) {
    for (int y = low.y; y <= high.y; ++y) {
      for (int z = low.z; z <= high.z; ++z) visit(glm::ivec3(x, y, z));
    }
  }
}

// One channel of a brick. A voxel's value is least + step * level, with a level of 16 bits.
struct GridBrick {
  static constexpr int kTopLevel = 65535;

  float least = 0;
  float step = 0;
  int32_t first_level = 0;
  float most = 0;
};

struct GridTables {
  // Together these keep every offset within 31 bits.
  static constexpr int kMostPlaces = 1 << 24;
  static constexpr int kMostNodes = 1 << 17;
  static constexpr int kMostBricks = 1'400'000;  // of those with levels of their own, counting each channel
  static constexpr int kLongestSide = 1 << 14;   // in nodes
  static constexpr float kLargestValue = 1e30F;

  // From the object's space to that in which the first voxel is at zero, and the next at one.
  glm::mat4x3 to_voxels{1};
  glm::ivec3 size{1};  // in nodes
  int32_t channels = 1;
  std::span<const int32_t> places;    // the node at each
  std::span<const int32_t> nodes;     // the bricks of each
  std::span<const GridBrick> bricks;  // each one's channels in turn; the first brick also lies all around the grid
  std::span<const uint16_t> levels;
};

std::string encode_grid(const GridTables& tables);
// The tables lie within the blob, and every index in them is in range. Throws Error if it is damaged.
GridTables decode_grid(const std::string& blob);

}  // namespace kiln
