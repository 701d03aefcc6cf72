#include "shaders/terrain/support/river_course.h"

#include <algorithm>
#include <glm/geometric.hpp>
#include <limits>
#include <numeric>
#include <ranges>

#include "core/error.h"
#include "shaders/terrain/support/drainage.h"

namespace kiln {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

glm::dvec2 sideways(glm::dvec2 direction) { return {-direction.y, direction.x}; }

// Much like the sine of that many turns.
double wave(double turns) {
  const double x = 1 - 2 * (turns - std::floor(turns));
  return 4 * x * (1 - std::abs(x));
}

// From 0 to 1, and changing smoothly between whole numbers.
double drift(double at, uint32_t seed) {
  const double past = at - std::floor(at);
  const auto knot = static_cast<uint32_t>(static_cast<int64_t>(at));
  const double first = random_share(knot, seed);
  return first + (random_share(knot + 1, seed) - first) * past * past * (3 - 2 * past);
}

size_t nearest_station(const Polyline& line, glm::dvec2 place) {
  const auto distance = [&](const Station& station) { return glm::dot(station.place - place, station.place - place); };
  return std::ranges::min_element(line, {}, distance) - line.begin();
}

// Takes out the grid's steps, and the bends that are too tight for the stream's width.
void smooth_course(Polyline& line, double cell_side) {
  const auto rounds = [&](const Station& station) {
    const double cells_wide = station.width / cell_side;
    return std::clamp(3 * cells_wide * cells_wide, 8.0, 500.0);
  };
  for (int round = 0; round < rounds(line.back()); ++round) {
    Station before = line.front();
    for (size_t i = 1; i + 1 < line.size(); ++i) {
      const Station own = line[i];
      if (round < rounds(own)) {
        line[i].place = (before.place + line[i + 1].place) / 4.0 + own.place / 2.0;
        line[i].width = (before.width + line[i + 1].width) / 4 + own.width / 2;
      }
      before = own;
    }
  }
}

glm::dvec2 place_of_cell(const MapGrid& grid, int cell) {
  return glm::dvec2(cell % grid.size.width, cell / grid.size.width) * grid.spacing() - grid.extent / 2.0;
}

Drainage drain(const RiverLand& land, const MapSampler& flow, const MapGrid& grid, const StreamRules& rules) {
  const double cell_side = grid.finest_spacing();
  const float sea_level = rules.sea_level.value_or(std::numeric_limits<float>::lowest());
  CellValues heights(grid.size.area());
  for (int cell = 0; cell < std::ssize(heights); ++cell) {
    const glm::dvec2 place = place_of_cell(grid, cell);
    const double ground = land.ground(place);
    // Without the noise, a stream would cross level ground along the grid.
    const double lift =
        cell_side * (0.5 * (1 - std::clamp(flow(place), 0.0, 1.0)) + 0.002 * random_share(cell, rules.seed));
    heights[cell] = static_cast<float>(ground <= sea_level ? ground : ground + lift);
  }
  Drainage drainage(grid, {.sea_level = sea_level});
  drainage.flood(heights);
  return drainage;
}

// From a station to the next. A river's last goes nowhere.
struct Step {
  glm::dvec2 from;
  glm::dvec2 to;
  double half_width;
  bool is_first;
};

// Whether a step goes from one side of another's line to its other side.
bool straddles(const Step& step, const Step& other) {
  const auto is_left = [&](glm::dvec2 at) { return glm::dot(sideways(other.to - other.from), at - other.from) < 0; };
  return is_left(step.from) != is_left(step.to);
}

// Limits by which water runs down each river, and is on one level wherever two meet.
class RiverNetwork {
 public:
  RiverNetwork(const std::vector<Polyline>& rivers, double least_half_width) {
    constexpr double kSteepestFall = 2;
    std::vector<int> firsts{0};
    double longest_step = 0;
    for (const Polyline& river : rivers) {
      for (size_t i = 0; i < river.size(); ++i) {
        const auto own = static_cast<int>(steps_.size());
        steps_.push_back({river[i].place, river[std::min(i + 1, river.size() - 1)].place,
                          std::max(river[i].width / 2, least_half_width), i == 0});
        const double length = glm::distance(steps_[own].from, steps_[own].to);
        longest_step = std::max(longest_step, length);
        if (i + 1 < river.size()) join(own, own + 1, kSteepestFall * length);
      }
      firsts.push_back(static_cast<int>(steps_.size()));
    }
    for (size_t own = 0; own < rivers.size(); ++own) {
      for (size_t other = 0; other < rivers.size(); ++other) {
        if (other == own) continue;
        if (const std::optional<int> there = station_met(rivers[other], rivers[own].back()))
          meet(firsts[own + 1] - 1, firsts[other] + *there);
        if (const std::optional<int> there = station_met(rivers[other], rivers[own].front()))
          join(firsts[other] + *there, firsts[own], 0);
      }
    }
    join_crossings(rivers, 2 * longest_step + 1e-3);
    for (size_t own = 0; own < rivers.size(); ++own) level_bends(rivers[own], firsts[own], 2 * least_half_width);
  }

  std::vector<RiseLimit> falls;
  std::vector<RiseLimit> backwater;

 private:
  static std::optional<int> station_met(const Polyline& river, const Station& end) {
    const size_t nearest = nearest_station(river, end.place);
    if (glm::distance(river[nearest].place, end.place) > river[nearest].width + end.width) return {};
    return static_cast<int>(nearest);
  }

  void join(int upper, int lower, double fall) {
    falls.insert(falls.end(), {{upper, lower, 0}, {lower, upper, fall}});
    backwater.push_back({lower, upper, 0});
  }

  // The arriving river has finished falling by the other's bank, or it would heap water on it.
  void meet(int arriving, int other) {
    join(arriving, other, 0);
    const double reach = steps_[arriving].half_width + steps_[other].half_width;
    int outside = arriving;
    while (!steps_[outside].is_first && glm::distance(steps_[outside].from, steps_[other].from) < reach) --outside;
    falls.push_back({arriving, outside, 0});
  }

  // Each step meets at most one that it crosses, which bounds the limits.
  void join_crossings(const std::vector<Polyline>& rivers, double distance) {
    int met = -1;
    for_each_close_pair(rivers, distance, [&](int later, int earlier) {
      if (later == met || later == earlier + 1) return;
      if (!straddles(steps_[later], steps_[earlier]) || !straddles(steps_[earlier], steps_[later])) return;
      meet(earlier, later);
      meet(later, earlier);
      met = later;
    });
  }

  // Where a river turns sharply within this distance, the grid cannot tell its two stretches apart.
  void level_bends(const Polyline& river, int first, double distance) {
    constexpr double kCosineOfSharpBend = 0.75;
    std::vector<int> highest(river.size());
    std::iota(highest.begin(), highest.end(), 0);
    for_each_close_pair({river}, distance, [&](int later, int earlier) {
      if (glm::dot(direction_at(river, later), direction_at(river, earlier)) < kCosineOfSharpBend)
        highest[later] = std::min(highest[later], earlier);
    });
    for (int i = 0; i < std::ssize(river); ++i) {
      if (highest[i] < i) falls.push_back({first + i, first + highest[i], 0});
    }
  }

  std::vector<Step> steps_;
};

double lowest_across(const Polyline& river, size_t station, const RiverLand& land, double least_half_width) {
  const glm::dvec2 to_bank =
      sideways(direction_at(river, station)) * std::max(river[station].width / 2, least_half_width);
  double lowest = kUnbounded;
  for (const double share : {-1.3, -0.65, 0.0, 0.65, 1.3})
    lowest = std::min(lowest, land.surface(river[station].place + to_bank * share));
  return lowest;
}

}  // namespace

bool RiverLand::is_flooded(glm::dvec2 place) const { return surface(place) > ground(place) + 0.01; }

double RiverLand::surface(glm::dvec2 place) const {
  return standing_water ? std::max(ground(place), (*standing_water)(place)) : ground(place);
}

std::vector<Polyline> trace_streams(const RiverLand& land, const MapSampler& flow, const MapGrid& grid,
                                    const StreamRules& rules) {
  constexpr size_t kMostStreams = 2048;
  constexpr size_t kMostCells = 200000;
  constexpr size_t kShortestStream = 8;
  const Drainage drainage = drain(land, flow, grid, rules);
  // A stream goes on upwards by its largest tributary.
  std::vector<int> upstream(drainage.area.size(), -1);
  std::vector<int> wet;
  for (const int cell : drainage.order) {
    if (drainage.area[cell] < rules.catchment) continue;
    wet.push_back(cell);
    const int below = drainage.receiver[cell];
    if (below >= 0 && (upstream[below] < 0 || drainage.area[cell] > drainage.area[upstream[below]]))
      upstream[below] = cell;
  }

  std::vector<Polyline> streams;
  std::vector<int> stream_of(upstream.size(), -1);
  for (const int mouth : wet) {
    const int below = drainage.receiver[mouth];
    if (below >= 0 && upstream[below] == mouth && drainage.receiver[below] != Drainage::kSea) continue;
    std::vector<int> cells;
    for (int cell = mouth; cell >= 0; cell = upstream[cell]) cells.push_back(cell);
    if (cells.size() < kShortestStream) continue;
    if (streams.size() == kMostStreams || wet.size() > kMostCells)
      throw InputError(R"(there are too many streams; give a larger "catchment")");
    Polyline stream;
    for (const int cell : std::views::reverse(cells)) {
      // Width grows with the square root of the discharge (Leopold and Maddock 1953).
      stream.push_back(
          {place_of_cell(grid, cell), rules.first_width * std::sqrt(drainage.area[cell] / rules.catchment)});
      stream_of[cell] = static_cast<int>(streams.size());
    }
    if (below >= 0) stream.push_back({place_of_cell(grid, below), stream.back().width});
    smooth_course(stream, grid.finest_spacing());
    meander(stream, land, rules.swing, rules.seed + static_cast<uint32_t>(mouth));
    if (below >= 0 && stream_of[below] >= 0) {
      const Polyline& joined = streams[stream_of[below]];
      stream.back().place = joined[nearest_station(joined, stream.back().place)].place;
    }
    streams.push_back(std::move(stream));
  }
  return streams;
}

void meander(Polyline& river, const RiverLand& land, double swing, uint32_t seed) {
  if (swing == 0) return;
  // Real meanders are about eleven widths long (Leopold and Wolman 1960).
  const double widths_in_wave = std::max(11.0, 4.5 * swing);
  const std::vector<double> distances = distances_along(river);
  std::vector<double> room(river.size());
  for (size_t i = 0; i < river.size(); ++i) {
    const glm::dvec2 place = river[i].place;
    const glm::dvec2 aside = sideways(direction_at(river, i)) * (swing * river[i].width);
    const double wall = std::max(land.surface(place + aside), land.surface(place - aside)) - land.surface(place);
    const double steepness = std::max(wall, 0.0) / (0.3 * swing * river[i].width);
    room[i] = 1 / (1 + steepness * steepness);
  }
  for (int round = 0; round < 2; ++round) room = averaged(room, distances, widths_in_wave * river.back().width / 3);

  const Polyline straight = river;
  double turns = random_share(0, seed);
  for (size_t i = 1; i + 1 < river.size(); ++i) {
    const double wavelength = widths_in_wave * river[i].width;
    // Stations that are far apart cannot show short waves.
    turns +=
        std::min((distances[i] - distances[i - 1]) / (wavelength * (0.65 + 0.8 * drift(1.3 * turns, seed))), 0.125);
    const double taper = std::min(2 * std::min(distances[i], distances.back() - distances[i]) / wavelength, 1.0);
    const double size = room[i] * taper * taper * (3 - 2 * taper) * (0.35 + 0.65 * drift(1.7 * turns, ~seed));
    const glm::dvec2 ahead = direction_at(straight, i);
    // Hurrying the crests and holding back the crossings rounds a wave into loops.
    river[i].place +=
        (sideways(ahead) * wave(turns) - ahead * (0.22 * size * wave(2 * turns))) * (size * swing * river[i].width);
  }
}

void set_water_levels(std::vector<Polyline>& rivers, const RiverLand& land, double freeboard, double least_half_width) {
  constexpr double kOutletGrade = 0.02;
  RiverNetwork network(rivers, least_half_width);
  const RiseLimits falls(std::move(network.falls));
  std::vector<double> brims;
  for (const Polyline& river : rivers) {
    for (size_t i = 0; i < river.size(); ++i) brims.push_back(lowest_across(river, i, land, least_half_width));
  }
  brims = falls.highest_below(std::move(brims));

  // In a lake the river is level with it. It sinks below its banks only after the outlet.
  std::vector<double> levels;
  std::vector<double> lakes;
  for (const Polyline& river : rivers) {
    const std::vector<double> distances = distances_along(river);
    const auto own = std::span(brims).subspan(levels.size(), river.size());
    const std::vector<double> even = averaged(own, distances, 2 * river.back().width);
    double last_flooded = -kUnbounded;
    for (size_t i = 0; i < river.size(); ++i) {
      const bool is_flooded = land.is_flooded(river[i].place);
      if (is_flooded) last_flooded = distances[i];
      lakes.push_back(is_flooded ? own[i] : -kUnbounded);
      levels.push_back(std::min(own[i], even[i]) - std::min(freeboard, kOutletGrade * (distances[i] - last_flooded)));
    }
  }
  lakes = RiseLimits(std::move(network.backwater)).lowest_above(std::move(lakes));
  for (size_t i = 0; i < levels.size(); ++i) levels[i] = std::max(levels[i], lakes[i]);
  levels = falls.highest_below(std::move(levels));

  for (auto level = levels.begin(); Station& station : std::views::join(rivers)) station.height = *level++;
}

}  // namespace kiln
