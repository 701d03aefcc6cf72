#pragma once

// The centre lines of roads, rivers and ridges, and the outlines of pads. Positions are metres east and south of the
// middle of the map. Nothing here calls a C library function that rounds.

#include <array>
#include <functional>
#include <glm/vec2.hpp>
#include <span>
#include <string>
#include <vector>

#include "core/image.h"
#include "core/parameter.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {

struct Station {
  glm::dvec2 place{};
  double width = 0;
  double height = 0;
  // Of a road: how far it lies below the ground that was there. An embankment is negative.
  double cut = 0;
};
using Polyline = std::vector<Station>;

// A station as a list holds it. Those of one line follow each other.
struct LinePoint {
  float line;
  float x;
  float y;
  float z;
  float width;
  float cut;
};
Image pack_lines(const Rect& tile, const std::vector<Polyline>& lines);
std::vector<Polyline> unpack_lines(const Image& list);

inline constexpr size_t kMostGivenPoints = 16384;
inline constexpr Range kLineWidthRange{0.1, 1e5};

inline constexpr Parameter kPointsParameter{.name = "points",
                                            .type = Type::kVector2,
                                            .count = Count::kList,
                                            .range = {-1e8, 1e8},
                                            .unit = "m",
                                            .help = "Each [x, z], east and south of the middle of the map."};
inline constexpr auto kOneLineParameters = std::to_array<Parameter>({
    kPointsParameter,
    {.name = "width", .range = kLineWidthRange, .unit = "m", .help = "In place of the node's. An outline has none."},
});
inline constexpr Declaration kOneLine{"line", "One of a node's several lines or outlines.", kOneLineParameters};
inline constexpr Parameter kLinesParameter{.name = "lines",
                                           .type = Type::kObject,
                                           .count = Count::kList,
                                           .object = &kOneLine,
                                           .help = "Instead of points: several lists of them."};
inline constexpr Parameter kGeoJsonParameter{
    .name = "file", .type = Type::kFile, .help = "Instead of points: a GeoJSON file of lines or polygons."};
inline constexpr Parameter kCoordinatesParameter{
    .name = "coordinates",
    .type = Type::kChoice,
    .choices = "metres degrees projected",
    .help =
        "What the file's numbers are: [x, z] as in points, longitude and latitude, or those of the imported ground's "
        "own system. By default Kiln works it out."};
inline constexpr Parameter kSmoothLineParameter{.name = "smooth",
                                                .type = Type::kBoolean,
                                                .fallback = "true",
                                                .help = "A curve through the points, rather than straight legs."};
inline constexpr Parameter kDistanceReachParameter{.name = "reach",
                                                   .fallback = "200",
                                                   .range = {0, 1e6},
                                                   .unit = "m",
                                                   .help = "NAME.distance grows no larger than this."};

// For the declaration of a node that has those parameters.
void check_lines(const Value& node, const CheckContext& context, const std::string& place);
void check_outlines(const Value& node, const CheckContext& context, const std::string& place);

// A checked node's points, with none repeated in a row.
std::vector<Polyline> given_lines(const Value& node);
// Adds stations, until they are about `step` apart, or a little more where that would make a great many. A line that
// ends where it began is smooth there too.
std::vector<Polyline> subdivided(const std::vector<Polyline>& lines, double step, bool smooth);

// A curve can swing off the map between two points that are on it. It then runs along the edge instead.
void keep_on_map(std::vector<Polyline>& lines, glm::dvec2 extent);

// Metres from the start to each station.
std::vector<double> distances_along(const Polyline& line);
// Of unit length, or zero where the line turns right round.
glm::dvec2 direction_at(const Polyline& line, size_t station);
// The mean of each value's surroundings along the line. The ends keep their values.
std::vector<double> averaged(std::span<const double> values, const std::vector<double>& distances, double radius);

// Visits each two stations that are less than `distance` apart. They are numbered through all the lines.
void for_each_close_pair(const std::vector<Polyline>& lines, double distance,
                         const std::function<void(int later, int earlier)>& visit);

// "x = 12 m, z = -30 m"
std::string describe_place(glm::dvec2 place);

// Station `to` may be at most `rise` above station `from`. Stations are numbered through all the lines.
struct RiseLimit {
  int from = 0;
  int to = 0;
  double rise = 0;
};
class RiseLimits {
 public:
  explicit RiseLimits(std::vector<RiseLimit> limits);

  // The highest heights that keep to the limits and are nowhere above these. An infinite height bounds nothing.
  std::vector<double> highest_below(std::vector<double> heights) const;
  // Its mirror image, in which `to` may be at most `rise` below `from`.
  std::vector<double> lowest_above(std::vector<double> heights) const;

 private:
  std::vector<RiseLimit> limits_;
};

// A whole grid, read between its samples. Past the map's edge, the edge repeats.
class MapSampler {
 public:
  MapSampler(const Image& values, const MapGrid& map);

  double operator()(glm::dvec2 place) const { return with_slope(place).value; }
  struct Sample {
    double value;
    glm::dvec2 slope;
  };
  Sample with_slope(glm::dvec2 place) const;

 private:
  const Image& values_;
  glm::dvec2 middle_;
  glm::dvec2 last_;
  glm::dvec2 cells_per_metre_;
};

}  // namespace kiln
