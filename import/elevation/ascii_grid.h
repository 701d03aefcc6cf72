#pragma once

#include <map>
#include <vector>

#include "import/elevation/elevation_file.h"

namespace kiln {

// An ESRI ASCII grid. GDAL reads a stray word in one as zero, and ignores a header line that it does not know.
struct AsciiGrid {
  // The keys are in lower case, and include "ncols", "nrows", and "cellsize" or "dx" and "dy".
  using Header = std::map<std::string, double, std::less<>>;

  Header header;
  std::vector<float> values;
};

// Both throw InputError with the line and the cause.
AsciiGrid read_ascii_grid(const std::filesystem::path& path, bool with_values = true);
// From lines of x, y and z, in any order. GDAL needs them sorted. Missing points are NaN.
AsciiGrid read_xyz_grid(const std::filesystem::path& path);

// Both read the grid, and have GDAL place it on the globe.
std::unique_ptr<ElevationFile> open_xyz_grid(const std::filesystem::path& path, const Value& node);
std::unique_ptr<ElevationFile> open_ascii_grid(const std::filesystem::path& path, const Value& node);

}  // namespace kiln
