#pragma once

#include <map>
#include <vector>

#include "scene/terrain/elevation_file.h"

namespace kiln {

// An ESRI ASCII grid. GDAL reads a stray word in one as zero, and ignores a header line that it does not know.
struct AsciiGrid {
  // The keys are in lower case, and include "ncols", "nrows", and "cellsize" or "dx" and "dy".
  using Header = std::map<std::string, double, std::less<>>;

  Header header;
  std::vector<float> values;
};

// Throws InputError with the line and the cause.
AsciiGrid read_ascii_grid(const std::filesystem::path& path);

// Reads the grid, and has GDAL place it on the globe.
std::unique_ptr<ElevationFile> open_ascii_grid(const std::filesystem::path& path, const Value& node);

}  // namespace kiln
