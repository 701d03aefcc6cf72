#pragma once

#include <filesystem>
#include <vector>

#include "image_io/gdal_library.h"

namespace kiln {

// One of GDAL's virtual rasters: XML that names other files.
struct VrtFile {
  GdalDataset dataset;
  // Through any depth of other VRTs.
  std::vector<std::filesystem::path> sources;
};

// Throws InputError unless every source is a file on this machine. With `mark_gaps`, ground that none covers has no
// data, instead of a height of zero.
VrtFile open_vrt(const std::filesystem::path& path, bool mark_gaps);

}  // namespace kiln
