#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <limits>
#include <map>

#include "core/error.h"
#include "core/suggest.h"
#include "shaders/terrain/support/road_design.h"

namespace kiln {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// Leaves room for the rounding of stored heights.
constexpr double kShareOfGrade = 0.99;

struct RoadStation {
  glm::dvec2 place;
  glm::dvec2 direction;
  // Of the level ground.
  double half_width;
  bool is_last;
};

std::vector<RoadStation> stations_of(const std::vector<Polyline>& roads, double shoulder) {
  std::vector<RoadStation> stations;
  for (const Polyline& road : roads) {
    for (size_t i = 0; i < road.size(); ++i)
      stations.push_back({road[i].place, direction_at(road, i), road[i].width / 2 + shoulder, i + 1 == road.size()});
  }
  return stations;
}

// Stations whose level ground overlaps may differ less, the more their directions do. That eases the grade in a bend,
// whose inner edge is the steeper, and makes a crossing flat. Any gap between them can hold a wall.
double greatest_rise(const RoadStation& a, const RoadStation& b, double grade) {
  constexpr double kWallSlope = 2;
  const double distance = glm::distance(a.place, b.place);
  const double cosine = std::abs(glm::dot(a.direction, b.direction));
  const double sine = std::sqrt(std::max(1 - cosine * cosine, 0.0));
  const double gap = std::max(distance - a.half_width - b.half_width, 0.0);
  return grade * distance * std::min(cosine, 1 - sine / 2) + kWallSlope * gap;
}

RiseLimits limits_between(const std::vector<RoadStation>& stations, const RoadRules& rules) {
  constexpr size_t kMostLimits = 1 << 23;
  const double grade = rules.grade * kShareOfGrade;
  const double side = 3 * std::ranges::max(stations, {}, &RoadStation::half_width).half_width;
  std::vector<RiseLimit> limits;
  const auto add = [&](int a, int b, double rise) { limits.insert(limits.end(), {{a, b, rise}, {b, a, rise}}); };
  std::map<std::pair<double, double>, std::vector<int>> squares;
  for (int own = 0; own < std::ssize(stations); ++own) {
    const RoadStation& station = stations[own];
    if (!station.is_last) add(own, own + 1, grade * glm::distance(station.place, stations[own + 1].place));
    const glm::dvec2 square = glm::floor(station.place / side);
    for (const double east : {-1, 0, 1}) {
      for (const double south : {-1, 0, 1}) {
        for (const int other : squares[{square.x + east, square.y + south}]) {
          const double reach = 1.5 * (station.half_width + stations[other].half_width);
          if (glm::distance(station.place, stations[other].place) < reach)
            add(own, other, greatest_rise(station, stations[other], grade));
        }
      }
    }
    squares[{square.x, square.y}].push_back(own);
    if (limits.size() > kMostLimits) {
      throw InputError("the road {} has too many points close together near {}; simplify its lines",
                       in_quotes(rules.name), describe_place(station.place));
    }
  }
  return RiseLimits(std::move(limits));
}

std::vector<double> smoothed(const std::vector<Polyline>& roads, std::span<const double> heights) {
  constexpr double kVerticalCurveInWidths = 2;
  std::vector<double> result;
  for (const Polyline& road : roads) {
    std::ranges::copy(averaged(heights.subspan(result.size(), road.size()), distances_along(road),
                               kVerticalCurveInWidths * road.front().width),
                      std::back_inserter(result));
  }
  return result;
}

// The heights between which a road must stay. Both keep to the limits, and so does whatever is clamped between them.
class Band {
 public:
  Band(const RiseLimits& limits, size_t stations)
      : limits_(limits), lowest_(stations, -kUnbounded), highest_(stations, kUnbounded) {}

  // Keeps the chosen stations within `slack` of their heights.
  void hold(const std::vector<double>& heights, const std::vector<bool>& chosen, double slack) {
    for (size_t i = 0; i < heights.size(); ++i) {
      if (!chosen[i]) continue;
      lowest_[i] = std::max(lowest_[i], heights[i] - slack);
      highest_[i] = std::min(highest_[i], heights[i] + slack);
    }
    lowest_ = limits_.lowest_above(std::move(lowest_));
    highest_ = limits_.highest_below(std::move(highest_));
  }

  // By how much the band is less than empty.
  double conflict(size_t station) const { return lowest_[station] - highest_[station]; }

  // Heights in the band, with the least greatest difference from those of the chosen stations.
  std::vector<double> fit(std::vector<double> heights, const std::vector<bool>& chosen) const {
    Band exact(limits_, heights.size());
    exact.hold(heights, chosen, 0);
    for (size_t i = 0; i < heights.size(); ++i)
      heights[i] = std::min(std::max((exact.lowest_[i] + exact.highest_[i]) / 2, lowest_[i]), highest_[i]);
    return heights;
  }

 private:
  const RiseLimits& limits_;
  std::vector<double> lowest_;
  std::vector<double> highest_;
};

void expect_room(const Band& band, const std::vector<RoadStation>& stations, const RoadRules& rules) {
  size_t worst = 0;
  for (size_t i = 0; i < stations.size(); ++i) worst = band.conflict(i) > band.conflict(worst) ? i : worst;
  if (band.conflict(worst) <= 0) return;
  throw InputError(
      R"(the road {} cannot keep to a grade of {:.3g}% near {}: that takes a cut or fill of {:.1f} m, and "max_cut" is {} m. Allow more of either, or lead the road another way)",
      in_quotes(rules.name), 100 * rules.grade, describe_place(stations[worst].place),
      *rules.deepest_cut + band.conflict(worst) / 2, *rules.deepest_cut);
}

}  // namespace

void grade_roads(std::vector<Polyline>& roads, const MapSampler& ground, const RoadRules& rules) {
  const std::vector<RoadStation> stations = stations_of(roads, rules.shoulder);
  const RiseLimits limits = limits_between(stations, rules);
  const std::vector<bool> all(stations.size(), true);
  std::vector<bool> ends;
  std::vector<double> natural;
  for (const RoadStation& station : stations) {
    ends.push_back(station.is_last || ends.empty() || stations[ends.size() - 1].is_last);
    natural.push_back(ground(station.place));
  }

  Band band(limits, stations.size());
  if (rules.deepest_cut) {
    band.hold(natural, all, *rules.deepest_cut);
    expect_room(band, stations, rules);
  }
  band.hold(band.fit(natural, ends), ends, 0);
  rules.checkpoint();
  std::vector<double> heights = natural;
  for (int round = 0; round < 2; ++round) heights = band.fit(smoothed(roads, heights), all);

  auto height = heights.begin();
  for (Polyline& road : roads) {
    for (Station& station : road) station.height = *height++;
  }
}

}  // namespace kiln
