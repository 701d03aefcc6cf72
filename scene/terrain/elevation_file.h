#pragma once

#include <filesystem>
#include <glm/vec2.hpp>
#include <memory>
#include <optional>
#include <string>

#include "core/rect.h"
#include "core/value.h"

namespace kiln {

// An open grid of heights. Everything here throws InputError with the cause, to which the caller adds the file.
class ElevationFile {
 public:
  virtual ~ElevationFile() = default;

  // Looks for the file's end, so that one that is cut short or overstates its size is refused before it is read.
  virtual void check_whole() {}
  // Reads whole rows of values as they are stored, counting from the file's first row.
  virtual void read_rows(int first, int count, float* values) = 0;

  Size size;
  bool south_first = false;
  // Metres are stored value * scale + offset.
  double scale = 1;
  double offset = 0;
  // The stored value of white, if the file holds shades rather than heights.
  std::optional<double> white;
  // Whether its values mean nothing without the user's "range".
  bool needs_range = false;
  std::optional<double> nodata;
  std::optional<glm::dvec2> cell_metres;
  // The start of a message that goes on to ask for an extent.
  std::string why_no_scale = "the file does not say how large its cells are;";
  // Null, or as in a terrain's settings.
  Value georeference;
};

// `node` holds the parameters of the import node.
std::unique_ptr<ElevationFile> open_with_gdal(const std::filesystem::path& path, const char* driver, const Value& node);
std::unique_ptr<ElevationFile> open_exr_elevation(const std::filesystem::path& path);
std::unique_ptr<ElevationFile> open_raw_elevation(const std::filesystem::path& path, const Value& node);

}  // namespace kiln
