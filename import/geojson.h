#pragma once

#include <filesystem>
#include <glm/vec2.hpp>
#include <optional>
#include <string>
#include <vector>

#include "import/json_text.h"

namespace kiln {

// A LineString, or a ring of a Polygon.
struct GeoJsonLine {
  // Of its list of positions, for JsonText::locate.
  std::string place;
  std::vector<glm::dvec2> positions;
  // The feature's property of that name.
  std::optional<double> width;
  bool is_hole = false;
};

// The lines of a GeoJSON file (RFC 7946). Heights in it are ignored.
struct GeoJson {
  // Throws InputError.
  explicit GeoJson(const std::filesystem::path& file);

  JsonText text;
  std::vector<GeoJsonLine> lines;
  // The name in its "crs", which the RFC dropped but GIS programs still write. Empty if it has none.
  std::string system;
  bool has_points = false;
};

}  // namespace kiln
