#pragma once

// OpenVDB is a large library, and linking it would slow the start of every command. Only this module links it, and Kiln
// loads the module for the first .vdb file. Call its functions only through run_isolated(). They throw std::exception
// if the file cannot be read.

#include <iosfwd>
#include <string>
#include <vector>

#include "import/volume/voxels.h"

namespace kiln {

struct VdbGrid {
  std::string name;
  // Zero for one that holds neither numbers nor vectors, such as points.
  int channels = 0;
};

extern "C" void kiln_list_grids(std::istream& file, std::vector<VdbGrid>& grids);

// Reads the grid at that place in the list. It throws std::length_error if it would take more than `most_bytes`, and
// std::domain_error if its transform is not affine.
extern "C" void kiln_read_grid(std::istream& file, size_t index, size_t most_bytes, Voxels& voxels);

}  // namespace kiln
