#include <algorithm>
#include <glm/geometric.hpp>
#include <limits>
#include <ranges>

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
  const Polyline* road;
  double along;
};

std::vector<RoadStation> stations_of(const std::vector<Polyline>& roads, double shoulder) {
  std::vector<RoadStation> stations;
  for (const Polyline& road : roads) {
    const std::vector<double> distances = distances_along(road);
    for (size_t i = 0; i < road.size(); ++i) {
      stations.push_back({road[i].place, direction_at(road, i), road[i].width / 2 + shoulder, i + 1 == road.size(),
                          &road, distances[i]});
    }
  }
  return stations;
}

// Stations whose level ground overlaps may differ less, the more their directions do. That eases the grade in a bend,
// whose inner edge is the steeper, and makes a crossing flat. Side by side they are level, unless there is a gap
// between them, which can hold a wall.
double greatest_rise(const RoadStation& a, const RoadStation& b, double grade, const RoadRules& rules) {
  constexpr double kWallSlope = 2;
  const double distance = glm::distance(a.place, b.place);
  const double cosine = std::abs(glm::dot(a.direction, b.direction));
  const double sine = std::sqrt(std::max(1 - cosine * cosine, 0.0));
  const double gap = std::max(distance - a.half_width - b.half_width, 0.0);
  const double run =
      std::min(std::abs(glm::dot(b.place - a.place, a.direction)), std::abs(glm::dot(b.place - a.place, b.direction)));
  // Where one sample takes its height from a and the next from b, the step between them grows with their angle, and
  // with any difference in level between two stretches of road.
  const bool is_one_stretch = a.road == b.road && std::abs(a.along - b.along) < 1.5 * distance;
  const double excess = (sine + (is_one_stretch ? 0 : 0.25)) * rules.shoulder / rules.cell;
  const double sampled = distance < 2 * rules.shoulder ? 1 / (1 + excess) : 1;
  return grade * run * std::min({cosine, 1 - sine / 2, sampled}) + kWallSlope * gap;
}

RiseLimits limits_between(const std::vector<Polyline>& roads, const std::vector<RoadStation>& stations,
                          const RoadRules& rules) {
  constexpr size_t kMostLimits = 1 << 23;
  const double grade = rules.grade * kShareOfGrade;
  std::vector<RiseLimit> limits;
  const auto add = [&](int a, int b, double rise) { limits.insert(limits.end(), {{a, b, rise}, {b, a, rise}}); };
  for (int i = 0; i < std::ssize(stations); ++i) {
    if (!stations[i].is_last) add(i, i + 1, grade * glm::distance(stations[i].place, stations[i + 1].place));
  }
  const double widest = std::ranges::max(stations, {}, &RoadStation::half_width).half_width;
  for_each_close_pair(roads, 3 * widest, [&](int later, int earlier) {
    const RoadStation& a = stations[later];
    const RoadStation& b = stations[earlier];
    if (glm::distance(a.place, b.place) < 1.5 * (a.half_width + b.half_width))
      add(later, earlier, greatest_rise(a, b, grade, rules));
    if (limits.size() > kMostLimits) {
      throw InputError("the road {} has too many points close together near {}; simplify its lines",
                       in_quotes(rules.name), describe_place(a.place));
    }
  });
  return RiseLimits(std::move(limits));
}

std::vector<double> smoothed(const std::vector<Polyline>& roads, std::span<const double> heights, double shoulder) {
  constexpr double kVerticalCurveInWidths = 2;
  std::vector<double> result;
  for (const Polyline& road : roads) {
    std::ranges::copy(averaged(heights.subspan(result.size(), road.size()), distances_along(road),
                               std::max(kVerticalCurveInWidths * road.front().width, shoulder)),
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

  // Keeps the stations at or above these heights, as far as the band has room.
  void lift(const std::vector<double>& heights) {
    const std::vector<double> lifted = limits_.lowest_above(heights);
    for (size_t i = 0; i < lifted.size(); ++i) lowest_[i] = std::max(lowest_[i], std::min(lifted[i], highest_[i]));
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

void grade_roads(std::vector<Polyline>& roads, const MapSampler& ground, const MapSampler& water_depth,
                 const RoadRules& rules) {
  constexpr double kBridgeClearance = 2;
  constexpr double kLeastWater = 0.01;
  const std::vector<RoadStation> stations = stations_of(roads, rules.shoulder);
  const RiseLimits limits = limits_between(roads, stations, rules);
  const std::vector<bool> all(stations.size(), true);
  std::vector<bool> ends;
  std::vector<double> natural;
  std::vector<double> decks;
  for (const RoadStation& station : stations) {
    ends.push_back(station.is_last || ends.empty() || stations[ends.size() - 1].is_last);
    const double depth = water_depth(station.place);
    natural.push_back(ground(station.place) + (depth > kLeastWater ? depth + kBridgeClearance : 0));
    decks.push_back(depth > kLeastWater ? natural.back() : -kUnbounded);
  }

  Band band(limits, stations.size());
  if (rules.deepest_cut) {
    band.hold(natural, all, *rules.deepest_cut);
    expect_room(band, stations, rules);
  }
  band.lift(decks);
  band.hold(band.fit(natural, ends), ends, 0);
  rules.checkpoint();
  std::vector<double> heights = natural;
  for (int round = 0; round < 2; ++round) heights = band.fit(smoothed(roads, heights, rules.shoulder), all);

  for (size_t i = 0; Station& station : std::views::join(roads)) {
    station.height = heights[i];
    station.cut = natural[i] - heights[i];
    ++i;
  }
}

std::optional<std::string> earthworks_warning(const std::vector<Polyline>& roads, std::string_view name,
                                              const Value& node) {
  constexpr double kGreatestStepAtEnd = 1;
  Station end;
  Station deepest;
  const auto keep_deeper = [](Station& kept, const Station& other) {
    if (std::abs(other.cut) > std::abs(kept.cut)) kept = other;
  };
  for (const Polyline& road : roads) {
    for (const Station& station : {road.front(), road.back()}) keep_deeper(end, station);
    for (const Station& station : road) keep_deeper(deepest, station);
  }
  const bool misses_end = std::abs(end.cut) > kGreatestStepAtEnd;
  if (!misses_end && std::abs(deepest.cut) <= kUsualDeepestCut) return {};
  const Station& worst = misses_end ? end : deepest;
  return fmt::format(
      R"(to keep to a grade of {:.3g}%, the road {} {} {:.1f} m {} the ground at {}. Allow a larger "max_grade", {}, or accept this with a "max_cut" of {})",
      100 * node["max_grade"].precise_number(), in_quotes(name), misses_end ? "ends" : "runs", std::abs(worst.cut),
      worst.cut > 0 ? "below" : "above", describe_place(worst.place),
      node["route"].boolean() ? "add points to lead it round" : R"(set "route" to true)",
      std::ceil(std::abs(deepest.cut)));
}

}  // namespace kiln
