#include <cpl_vsi.h>

#include <algorithm>

#include "image_io/gdal_library.h"
#include "import/elevation/ascii_grid.h"
#include "import/files.h"

namespace kiln {
namespace {

// The header in the one form that GDAL is sure to read, and a value to end it.
std::string plain_header(const AsciiGrid::Header& header) {
  const glm::dvec2 cell =
      header.contains("cellsize") ? glm::dvec2(header.at("cellsize")) : glm::dvec2(header.at("dx"), header.at("dy"));
  const auto corner = [&](const std::string& axis, double step) {
    if (const auto centre = header.find(axis + "llcenter"); centre != header.end()) return centre->second - step / 2;
    return header.contains(axis + "llcorner") ? header.at(axis + "llcorner") : 0;
  };
  return fmt::format("ncols {:.0f}\nnrows {:.0f}\nxllcorner {}\nyllcorner {}\ndx {}\ndy {}\n0.0\n", header.at("ncols"),
                     header.at("nrows"), corner("x", cell.x), corner("y", cell.y), cell.x, cell.y);
}

// A folder in GDAL's memory.
class MemoryFolder {
 public:
  MemoryFolder() = default;
  ~MemoryFolder() {
    for (const auto& [path, content] : files_) KILN_GDAL(VSIUnlink)(path.c_str());
  }
  MemoryFolder(const MemoryFolder&) = delete;
  MemoryFolder& operator=(const MemoryFolder&) = delete;

  // Returns the path.
  std::string add(std::string_view name, std::string content) {
    const std::string path = fmt::format("/vsimem/{}/{}", static_cast<void*>(this), name);
    std::string& kept = files_[path] = std::move(content);
    KILN_GDAL(VSIFCloseL)(
        KILN_GDAL(VSIFileFromMemBuffer)(path.c_str(), reinterpret_cast<GByte*>(kept.data()), kept.size(), FALSE));
    return path;
  }

 private:
  std::map<std::string, std::string> files_;
};

// If the grid has no values yet, they are read from `path` when they are needed.
class PlacedGrid : public ElevationFile {
 public:
  PlacedGrid(const ElevationFile& placed, std::vector<float> values, std::filesystem::path path)
      : ElevationFile(placed), values_(std::move(values)), stored_(size), path_(std::move(path)) {}

  void read_rows(int first, int count, float* values) override {
    if (values_.empty()) values_ = read_ascii_grid(path_).values;
    if (std::ssize(values_) != stored_.area()) throw InputError("it changed while it was read");
    for (ptrdiff_t row = 0; row < count; ++row) {
      std::copy_n(values_.begin() + (window_start.y + first + row) * stored_.width + window_start.x, size.width,
                  values + row * size.width);
    }
  }

 private:
  std::vector<float> values_;
  Size stored_;
  std::filesystem::path path_;
};

std::unique_ptr<ElevationFile> place_grid(AsciiGrid grid, const std::filesystem::path& path, const Value& node) {
  MemoryFolder folder;
  // These hold the coordinate system, and the unit, scale and offset of the values.
  const auto system = find_file(path.parent_path(), path.stem().string() + ".prj");
  const auto details = find_file(path.parent_path(), path.filename().string() + ".aux.xml");
  if (system) folder.add("grid.prj", as_utf8(read_file(*system)));
  if (details) folder.add("grid.asc.aux.xml", as_utf8(read_file(*details)));
  const std::unique_ptr<ElevationFile> placed =
      open_with_gdal(folder.add("grid.asc", plain_header(grid.header)), "AAIGrid", node);
  if (grid.header.contains("nodata_value")) placed->nodata = grid.header.at("nodata_value");
  if (system && placed->georeference && placed->georeference->system.empty() && !node.has("units")) {
    placed->to_metres.reset();
    placed->why_no_scale = R"(the .prj file beside it cannot be read; give the node "units", or)";
  }
  return std::make_unique<PlacedGrid>(*placed, std::move(grid.values), path);
}

}  // namespace

std::unique_ptr<ElevationFile> open_ascii_grid(const std::filesystem::path& path, const Value& node) {
  // A crop may need few of a survey's tiles.
  return place_grid(read_ascii_grid(path, /*with_values=*/!node.has("crop")), path, node);
}

std::unique_ptr<ElevationFile> open_xyz_grid(const std::filesystem::path& path, const Value& node) {
  return place_grid(read_xyz_grid(path), path, node);
}

}  // namespace kiln
