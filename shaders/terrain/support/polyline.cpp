#include "shaders/terrain/support/polyline.h"

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <map>
#include <queue>
#include <ranges>

#include "core/check.h"
#include "core/error.h"
#include "shaders/support/list_tile.h"

namespace kiln {
namespace {

// Points that are closer than this are one.
constexpr double kLeastLeg = 1e-3;

void check_points(const Value& node, const CheckContext& context, const std::string& place, size_t least) {
  const std::array<std::string_view, 3> sources{"points", "lines", "file"};
  if (std::ranges::count_if(sources, [&](std::string_view key) { return node.has(key); }) != 1)
    refuse(context, place, R"(it needs just one of "points", "lines" and "file")");
  if (node.has("file")) return;
  if (node.has("lines") && node["lines"].items().empty())
    refuse(context, place_of(place, "lines"), "the list is empty");
  size_t index = 0;
  size_t total = 0;
  for (const Polyline& line : given_lines(node)) {
    if (line.size() < least) {
      refuse(context, node.has("lines") ? place_of(place_of(place, "lines"), index) : place_of(place, "points"),
             fmt::format("there must be at least {} different points", least));
    }
    ++index;
    total += line.size();
  }
  if (total > kMostGivenPoints) refuse(context, place, fmt::format("there are more than {} points", kMostGivenPoints));
}

glm::dvec2 unit_or_zero(glm::dvec2 vector) {
  const double length = glm::length(vector);
  return length > 1e-9 ? vector / length : glm::dvec2(0);
}

// The legs that arrive at and leave a station. An open line's end has one leg, twice.
std::array<glm::dvec2, 2> legs_at(const Polyline& line, size_t station) {
  const size_t last = line.size() - 2;
  const bool closed = line.front().place == line.back().place;
  const auto leg = [&](size_t index) { return line[index + 1].place - line[index].place; };
  if (station == 0) return {leg(closed ? last : 0), leg(0)};
  if (station > last) return {leg(last), leg(closed ? 0 : last)};
  return {leg(station - 1), leg(station)};
}

// Each leg is a cubic Bezier curve. A short leg beside a long one shortens its handle, so that it does not swing wide.
Polyline subdivided_line(const Polyline& line, double step, bool smooth) {
  Polyline result;
  for (size_t leg = 0; leg + 1 < line.size(); ++leg) {
    const glm::dvec2 start = line[leg].place;
    const glm::dvec2 chord = line[leg + 1].place - start;
    const double length = glm::length(chord);
    const auto bend = [&](size_t station, size_t other_leg) {
      if (!smooth) return glm::dvec2(0);
      const double neighbour = glm::length(legs_at(line, station).at(other_leg));
      return (direction_at(line, station) - unit_or_zero(chord)) * std::min(length, 2 * neighbour);
    };
    const glm::dvec2 leaving = bend(leg, 0);
    const glm::dvec2 arriving = bend(leg + 1, 1);
    const int count = std::max(static_cast<int>(std::ceil(length / step)), 1);
    for (int piece = 0; piece < count; ++piece) {
      const double t = static_cast<double>(piece) / count;
      result.push_back({start + t * chord + t * (1 - t) * ((1 - t) * leaving - t * arriving),
                        line[leg].width + t * (line[leg + 1].width - line[leg].width)});
    }
  }
  result.push_back(line.back());
  return result;
}

std::vector<double> negated(std::vector<double> values) {
  for (double& value : values) value = -value;
  return values;
}

}  // namespace

Image pack_lines(const Rect& tile, const std::vector<Polyline>& lines) {
  std::vector<LinePoint> points;
  for (size_t line = 0; line < lines.size(); ++line) {
    for (const Station& station : lines[line]) {
      const glm::vec2 place(station.place);
      points.push_back({static_cast<float>(line), place.x, static_cast<float>(station.height), place.y,
                        static_cast<float>(station.width), static_cast<float>(station.cut)});
    }
  }
  return pack_list<LinePoint>(tile, points);
}

std::vector<Polyline> unpack_lines(const Image& list) {
  std::vector<Polyline> lines;
  float line = -1;
  for (const LinePoint& point : unpack_list<LinePoint>(list)) {
    if (lines.empty() || point.line != line) lines.emplace_back();
    line = point.line;
    lines.back().push_back({{point.x, point.z}, point.width, point.y, point.cut});
  }
  return lines;
}

void check_lines(const Value& node, const CheckContext& context, const std::string& place) {
  check_points(node, context, place, 2);
}

void check_outlines(const Value& node, const CheckContext& context, const std::string& place) {
  check_points(node, context, place, 3);
}

std::vector<Polyline> given_lines(const Value& node) {
  if (node.has("file")) throw InputError("a node's GeoJSON file has not been read");
  std::vector<Polyline> lines;
  for (const Value& given : node.has("points") ? std::vector{node} : node["lines"].items()) {
    const double width = node.has("width") ? (given.has("width") ? given : node)["width"].precise_number() : 0;
    Polyline& line = lines.emplace_back();
    for (const Value& point : given["points"].items()) {
      const glm::dvec2 place = precise_pair(point);
      if (line.empty() || glm::distance(place, line.back().place) >= kLeastLeg) line.push_back({place, width});
    }
  }
  return lines;
}

std::vector<Polyline> subdivided(const std::vector<Polyline>& lines, double step, bool smooth) {
  constexpr double kMostAddedStations = 32768;
  double length = 0;
  for (const Polyline& line : lines) length += distances_along(line).back();
  std::vector<Polyline> result;
  result.reserve(lines.size());
  for (const Polyline& line : lines)
    result.push_back(subdivided_line(line, std::max(step, length / kMostAddedStations), smooth));
  return result;
}

void keep_on_map(std::vector<Polyline>& lines, glm::dvec2 extent) {
  for (Station& station : std::views::join(lines))
    station.place = glm::clamp(station.place, extent / -2.0, extent / 2.0);
}

std::vector<double> distances_along(const Polyline& line) {
  std::vector<double> distances(line.size());
  for (size_t i = 1; i < line.size(); ++i)
    distances[i] = distances[i - 1] + glm::distance(line[i - 1].place, line[i].place);
  return distances;
}

glm::dvec2 direction_at(const Polyline& line, size_t station) {
  const auto [arriving, leaving] = legs_at(line, station);
  return unit_or_zero(unit_or_zero(arriving) + unit_or_zero(leaving));
}

std::vector<double> averaged(std::span<const double> values, const std::vector<double>& distances, double radius) {
  std::vector<double> sums(values.size());
  for (size_t i = 1; i < values.size(); ++i)
    sums[i] = sums[i - 1] + (values[i - 1] + values[i]) / 2 * (distances[i] - distances[i - 1]);
  const auto sum_until = [&](double distance) {
    const size_t next = std::upper_bound(distances.begin() + 1, distances.end() - 1, distance) - distances.begin();
    const double past = distance - distances[next - 1];
    const double slope = (values[next] - values[next - 1]) / std::max(distances[next] - distances[next - 1], 1e-9);
    return sums[next - 1] + past * (values[next - 1] + slope * past / 2);
  };
  std::vector<double> means(values.begin(), values.end());
  for (size_t i = 0; i < values.size(); ++i) {
    const double reach = std::min({radius, distances[i], distances.back() - distances[i]});
    if (reach > kLeastLeg) means[i] = (sum_until(distances[i] + reach) - sum_until(distances[i] - reach)) / (2 * reach);
  }
  return means;
}

void for_each_close_pair(const std::vector<Polyline>& lines, double distance,
                         const std::function<void(int later, int earlier)>& visit) {
  std::map<std::pair<double, double>, std::vector<int>> squares;
  std::vector<glm::dvec2> places;
  for (const Station& station : std::views::join(lines)) {
    const auto own = static_cast<int>(places.size());
    const glm::dvec2 square = glm::floor(places.emplace_back(station.place) / distance);
    for (const double east : {-1, 0, 1}) {
      const auto end = squares.upper_bound({square.x + east, square.y + 1});
      for (auto near = squares.lower_bound({square.x + east, square.y - 1}); near != end; ++near) {
        for (const int other : near->second) {
          if (glm::distance(station.place, places[other]) < distance) visit(own, other);
        }
      }
    }
    squares[{square.x, square.y}].push_back(own);
  }
}

std::string describe_place(glm::dvec2 place) {
  const glm::dvec2 rounded = glm::round(place * 10.0) / 10.0 + 0.0;
  return fmt::format("x = {:.9g} m, z = {:.9g} m", rounded.x, rounded.y);
}

RiseLimits::RiseLimits(std::vector<RiseLimit> limits) : limits_(std::move(limits)) {
  std::ranges::sort(limits_, {}, &RiseLimit::from);
}

// Dijkstra's algorithm, from every station at once.
std::vector<double> RiseLimits::highest_below(std::vector<double> heights) const {
  using Entry = std::pair<double, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
  for (int station = 0; station < std::ssize(heights); ++station) open.emplace(heights[station], station);
  while (!open.empty()) {
    const auto [height, station] = open.top();
    open.pop();
    if (height > heights[station]) continue;
    for (const RiseLimit& limit : std::ranges::equal_range(limits_, station, {}, &RiseLimit::from)) {
      if (height + limit.rise >= heights[limit.to]) continue;
      heights[limit.to] = height + limit.rise;
      open.emplace(heights[limit.to], limit.to);
    }
  }
  return heights;
}

std::vector<double> RiseLimits::lowest_above(std::vector<double> heights) const {
  return negated(highest_below(negated(std::move(heights))));
}

MapSampler::MapSampler(const Image& values, const MapGrid& map)
    : values_(values),
      middle_(map.extent / 2.0),
      last_(values.rect().width - 1, values.rect().height - 1),
      cells_per_metre_(last_ / map.extent) {}

MapSampler::Sample MapSampler::with_slope(glm::dvec2 place) const {
  const glm::dvec2 at = glm::clamp((place + middle_) * cells_per_metre_, glm::dvec2(0), last_);
  const glm::ivec2 cell(glm::min(at, last_ - 1.0));
  const glm::dvec2 past = at - glm::dvec2(cell);
  const float* upper = values_.cell(0, cell.x, cell.y);
  const float* lower = upper + values_.stride();
  const double upper_rise = double{upper[1]} - upper[0];
  const double lower_rise = double{lower[1]} - lower[0];
  const double north = upper[0] + upper_rise * past.x;
  const double southward = lower[0] + lower_rise * past.x - north;
  return {north + southward * past.y,
          glm::dvec2(upper_rise + (lower_rise - upper_rise) * past.y, southward) * cells_per_metre_};
}

}  // namespace kiln
