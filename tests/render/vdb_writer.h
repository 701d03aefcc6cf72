#pragma once

// Writes OpenVDB's format without the library, so that the reader is checked against something else.

#include <functional>
#include <glm/mat4x4.hpp>
#include <string>
#include <vector>

namespace kiln {

struct WrittenGrid {
  std::string name = "density";
  // Of the voxels from 0 to `side`, which is a multiple of 8 up to 128. A vector grid has three channels.
  std::function<glm::vec3(const glm::ivec3&)> value = [](const glm::ivec3&) { return glm::vec3(1); };
  int side = 8;
  int channels = 1;
  bool is_half = false;
  // Leaves that have one value are written as tiles.
  bool has_tiles = false;
  // It is a level set if this is not zero.
  float background = 0;
  glm::dmat4 transform{1};
  // What its notes say that it takes in memory.
  int64_t claimed_bytes = 0;
};

std::string vdb_file(const std::vector<WrittenGrid>& grids);

}  // namespace kiln
