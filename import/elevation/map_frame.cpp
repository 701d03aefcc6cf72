#include "import/elevation/map_frame.h"

#include <algorithm>
#include <cmath>
#include <glm/common.hpp>
#include <glm/matrix.hpp>
#include <limits>

#include "import/files.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {
namespace {

double length_of(glm::dvec2 vector) { return std::hypot(vector.x, vector.y); }

glm::dmat2 to_ground(const ElevationFile& file) { return file.to_metres.value_or(glm::dmat2(1)); }

double cell_area(const HeightReader* reader) {
  return std::abs(glm::determinant(to_ground(reader->file()) * reader->file().georeference->steps));
}

// One step east and one south, in a file's coordinates. A file that is only mirrored or transposed keeps its own.
glm::dmat2 upright_steps(const ElevationFile& file) {
  const glm::dmat2 steps = file.georeference->steps;
  const glm::dmat2 ground = to_ground(file) * steps;
  const int across =
      std::abs(ground[0].x) / length_of(ground[0]) >= std::abs(ground[1].x) / length_of(ground[1]) ? 0 : 1;
  const glm::dvec2 east = ground[across];
  const glm::dvec2 north = ground[1 - across];
  // A hundredth of a cell, from one side to the other.
  const double slant = 0.01 / std::max(file.size.width, file.size.height);
  if (std::abs(east.y) < slant * std::abs(north.y) && std::abs(north.x) < slant * std::abs(east.x))
    return {steps[across] * glm::sign(east.x) + 0.0, steps[1 - across] * -glm::sign(north.y) + 0.0};
  const double width = length_of(east);
  return glm::inverse(to_ground(file)) * glm::dmat2(width, 0, 0, -std::abs(glm::determinant(ground)) / width);
}

std::optional<MapFrame> frame_in_cells_of(const HeightReader& leader, const std::vector<const HeightReader*>& files) {
  constexpr double kMostCellsForSample = 16;
  constexpr double kHarmlessCells = 1 << 20;
  const ElevationFile& lead = leader.file();
  const MapFrame frame = MapFrame::upright(lead);
  auto [low, high] = frame.bounds_of(*lead.georeference, lead.size);
  double samples = 0;
  for (const HeightReader* reader : files) {
    const ElevationFile& file = reader->file();
    samples += static_cast<double>(file.size.area());
    reading(reader->name(), [&, &first = low, &last = high] {
      const auto [own_low, own_high] = frame.bounds_of(*file.georeference, file.size);
      // Grids of the same ground end within a cell of each other.
      const double slack = 0.9 * std::max(frame.cell_ratio(*file.georeference, file.size), 1.0);
      first = glm::mix(first, own_low, glm::lessThan(own_low, first - slack));
      last = glm::mix(last, own_high, glm::greaterThan(own_high, last + slack));
    });
  }
  const glm::dvec2 cells = glm::max(glm::round(high) - glm::round(low), 1.0);
  const bool fits = std::max(cells.x, cells.y) < kMaxTerrainSide &&
                    cells.x * cells.y <= kMostCellsForSample * samples + kHarmlessCells;
  if (!fits) return {};
  const glm::dvec2 first = glm::round(low);
  // The scale is that of the middle of the whole frame, which may be far from the leader's.
  const bool grew = files.size() > 1 && is_on_globe(frame.place.system);
  const glm::dvec2 middle = frame.place.coordinates_of(first) + frame.place.steps * (cells / 2.0);
  const std::optional<glm::dmat2> scale = grew ? lead.scale_at(middle) : std::nullopt;
  return frame.part(first, first + cells, scale ? scale : lead.to_metres);
}

}  // namespace

const HeightReader& finest_of(const std::vector<const HeightReader*>& files) {
  const HeightReader* finest = files.front();
  // Tiles of one set differ a little, with their latitude.
  for (const HeightReader* file : files) {
    if (cell_area(file) < 0.8 * cell_area(finest)) finest = file;
  }
  return *finest;
}

MapFrame MapFrame::around(const std::vector<const HeightReader*>& files, const HeightReader& leader) {
  for (const HeightReader* model : {&leader, std::ranges::max(files, {}, cell_area)}) {
    if (const std::optional<MapFrame> frame = frame_in_cells_of(*model, files)) return *frame;
  }
  if (files.size() == 1) throw InputError("{}: it is too large or too thin to be turned north up", leader.name());
  throw InputError(
      R"({} and the other imported files lie too far apart, or span more than {} samples, for one map; to stretch a node's file over the whole map, give the node "stretch": true)",
      leader.name(), kMaxTerrainSide);
}

MapFrame MapFrame::upright(const ElevationFile& file) {
  return {{file.georeference->system, file.georeference->first_sample, upright_steps(file)}};
}

MapFrame MapFrame::part(glm::dvec2 first, glm::dvec2 last, const std::optional<glm::dmat2>& to_metres) const {
  const glm::dvec2 cells = last - first;
  MapFrame frame{{place.system, place.coordinates_of(first), place.steps},
                 {static_cast<int>(cells.x) + 1, static_cast<int>(cells.y) + 1}};
  if (!to_metres) return frame;
  const glm::dmat2 ground = *to_metres * place.steps;
  frame.extent = glm::dvec2(length_of(ground[0]), length_of(ground[1])) * cells;
  return frame;
}

MapFrame MapFrame::resized(Size other) const {
  const glm::dvec2 ratio = last_sample(size) / last_sample(other);
  return {{place.system, place.first_sample, {place.steps[0] * ratio.x, place.steps[1] * ratio.y}}, other, extent};
}

std::pair<glm::dvec2, glm::dvec2> MapFrame::bounds_of(const Georeference& other, Size other_size) const {
  // A straight edge curves in another system.
  constexpr int kSteps = 16;
  std::vector<glm::dvec2> outline;
  for (int step = 0; step <= kSteps; ++step) {
    const double along = static_cast<double>(step) / kSteps;
    for (const glm::dvec2 share : {glm::dvec2(along, 0), {along, 1}, {0, along}, {1, along}})
      outline.push_back(other.coordinates_of(share * last_sample(other_size)));
  }
  reproject(outline, other.system, place.system);
  glm::dvec2 low(std::numeric_limits<double>::infinity());
  glm::dvec2 high = -low;
  for (const glm::dvec2 point : outline) {
    low = glm::min(low, place.sample_at(point));
    high = glm::max(high, place.sample_at(point));
  }
  return {low, high};
}

double MapFrame::cell_ratio(const Georeference& other, Size other_size) const {
  const glm::dvec2 middle = other.coordinates_of(last_sample(other_size) / 2.0);
  std::array points{middle, middle + other.steps[0], middle + other.steps[1]};
  reproject(points, other.system, place.system);
  const glm::dmat2 cell(points[1] - points[0], points[2] - points[0]);
  return std::sqrt(std::abs(glm::determinant(cell) / glm::determinant(place.steps)));
}

}  // namespace kiln
