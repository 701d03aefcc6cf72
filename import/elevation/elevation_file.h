#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/rect.h"
#include "core/value.h"
#include "import/elevation/georeference.h"

namespace kiln {

// An open grid of heights. Everything here throws InputError with the cause, to which the caller adds the file.
class ElevationFile {
 public:
  virtual ~ElevationFile() = default;

  // Looks for the file's end, so that one that is cut short or overstates its size is refused before it is read.
  virtual void check_whole() {}
  // Decides what read_rows() makes of several channels, which can change what its values mean.
  virtual void choose_channels(const Value& node) {
    if (node.has("channel") || node.has("encoding"))
      throw InputError(R"(it has one channel, so "channel" and "encoding" do not apply)");
  }
  // Reads whole rows of values as they are stored, counting from the file's first row.
  virtual void read_rows(int first, int count, float* values) = 0;

  // Makes a georeferenced file behave as if it held only these samples.
  void narrow(const Rect& window);
  // Whether it names no coordinate system, and was taken to be in degrees.
  bool is_in_degrees() const;
  // `to_metres`, at other coordinates than its middle's.
  std::optional<glm::dmat2> scale_at(glm::dvec2 coordinates) const;

  Size size;
  // The stored column and row of its first sample, once it has been narrowed.
  glm::ivec2 window_start{};
  // Heights are stored value * scale + offset.
  double scale = 1;
  double offset = 0;
  // The name of their unit, if the file gives one, and the metres in it, if its coordinate system does.
  std::string height_unit;
  std::optional<double> metres_in_height_unit;
  // The name of the unit of its coordinates, if that is a length but not the metre.
  std::string odd_length_unit;
  // The stored value of white, if the file can hold shades rather than heights.
  std::optional<double> white;
  // Whether its values mean nothing without the user's "range".
  bool needs_range = false;
  std::optional<double> nodata;

  std::optional<Georeference> georeference;
  // As ground_scale() gives it, in the middle of the grid.
  std::optional<glm::dmat2> to_metres;
  // The start of a message that goes on to ask for an extent.
  std::string why_no_scale = "the file does not say how large its cells are;";
  // The other files that it is read from.
  std::vector<std::filesystem::path> companions;
};

// `node` holds the parameters of the import node, and `drivers` the names of GDAL's that may read the file.
std::unique_ptr<ElevationFile> open_with_gdal(const std::filesystem::path& path, std::string_view drivers,
                                              const Value& node);
std::unique_ptr<ElevationFile> open_exr_elevation(const std::filesystem::path& path);
std::unique_ptr<ElevationFile> open_raw_elevation(const std::filesystem::path& path, int usual_bits, const Value& node);

// Opens a file in any format, and applies the node's parameters to what it says, so that its heights are in metres.
// Adds to `warnings`.
std::unique_ptr<ElevationFile> open_elevation(const std::filesystem::path& path, const Value& node,
                                              std::vector<std::string>& warnings);

}  // namespace kiln
