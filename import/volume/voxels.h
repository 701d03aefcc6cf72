#pragma once

#include <glm/mat4x3.hpp>
#include <span>
#include <string>
#include <vector>

#include "scene/bounds.h"

namespace kiln {

// What a grid is, apart from its values.
struct VoxelLayout {
  int32_t channels = 1;  // one or three
  // It holds signed distances, which are negative inside.
  bool is_level_set = false;
  // The value wherever there is no leaf or tile.
  glm::vec3 background{0};
  // From a voxel's index to its centre, in the object's space.
  glm::dmat4x3 transform{1};
};

// A sparse grid as it is read. No two of its leaves and tiles overlap.
struct Voxels : VoxelLayout {
  static constexpr int kLeafSide = 8;
  static constexpr int kLeafVoxels = kLeafSide * kLeafSide * kLeafSide;

  // A cube of one value. Its side is a power of two from 8 up, and its origin a multiple of that.
  struct Tile {
    glm::ivec3 origin{0};
    int32_t side = 0;
    glm::vec3 value{0};
  };

  std::vector<Tile> tiles;
  // Each is the index of the leaf's first voxel.
  std::vector<glm::ivec3> leaves;
  // By leaf, then by channel, x, y and z.
  std::vector<float> values;
};

// `values` has each voxel's channels together, and x varies fastest. Throws InputError if it is not of that size.
Voxels voxels_of_dense(const VoxelLayout& layout, const glm::ivec3& size, std::span<const float> values);

// Puts zero in place of values that are not finite or are absurdly large. Returns whether there were any.
bool repair(Voxels& voxels);

// Makes a level set a density that rises from zero at its surface to one at the inner edge of its band.
void level_set_to_fog(Voxels& voxels);

// Around the centres of the voxels that differ from the background, moved out by `margin` voxels, in the object's
// space. Throws InputError if single precision cannot hold that.
Bounds bounds_of(const Voxels& voxels, double margin);

// Of the first channel's positive values.
struct VoxelMeasure {
  float most = 0;
  // The integral of (value / most) to the given power, along a typical line through the part where that matters.
  double depth = 0;
};
VoxelMeasure measure(const Voxels& voxels, int power);

// The blob of scene/grid_blob.h, for voxels that have been repaired. Throws InputError past its limits.
std::string build_grid(const Voxels& voxels);

}  // namespace kiln
