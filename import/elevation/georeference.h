#pragma once

#include <array>
#include <glm/mat2x2.hpp>
#include <optional>
#include <span>
#include <string>

namespace kiln {

// Where the samples of a grid lie.
struct Georeference {
  // GDAL's affine transform, from the column and row of a cell's corner to coordinates.
  using Transform = std::array<double, 6>;

  static Georeference of(std::string system, const Transform& transform);
  Transform transform() const;

  glm::dvec2 coordinates_of(glm::dvec2 sample) const { return first_sample + steps * sample; }
  glm::dvec2 sample_at(glm::dvec2 coordinates) const;

  // WKT with no vertical part, or empty if the file names none.
  std::string system;
  glm::dvec2 first_sample{};
  // From a sample to the next in its row, and to the next in its column.
  glm::dmat2 steps{};
};

// Longitude and latitude in WGS 84.
std::string gps_system();
// A coordinate system has a place on a globe, unless it is a site's own.
bool is_on_globe(const std::string& system);
// A file that names no system is taken to share the other's.
bool is_same_system(const std::string& a, const std::string& b);
// Throws InputError.
void reproject(std::span<glm::dvec2> points, const std::string& from, const std::string& to);

// Both turn a small step in coordinates into metres on the ground, to the map's east and north.
std::optional<glm::dmat2> ground_scale(const std::string& system, glm::dvec2 coordinates);
std::optional<glm::dmat2> ground_scale_of_degrees(glm::dvec2 coordinates);

}  // namespace kiln
