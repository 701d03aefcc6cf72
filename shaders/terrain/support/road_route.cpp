// Hybrid A* (Dolgov et al. 2008). The search drives in short steps, turning no more sharply than a vehicle can, and
// keeps the best arrival in each square for each heading. The road's height follows the ground as fast as the grade
// lets it. Whatever is left is cut or fill, which costs, so switchbacks appear wherever they are cheaper than digging.

#include <algorithm>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <limits>
#include <queue>

#include "core/error.h"
#include "core/suggest.h"
#include "shaders/terrain/support/road_design.h"

namespace kiln {
namespace {

constexpr int kHeadings = 32;
// Arrivals with headings this close compete.
constexpr int kHeadingsInSector = 2;
constexpr int kSectors = kHeadings / kHeadingsInSector;
constexpr std::array kTurns{0, 1, -1, 2, -2, 4, -4};
// Steps that turn by 45 degrees make a curve with a radius of 1.115 steps, once their corners are rounded.
constexpr double kStepInRadii = 0.92;
// Longer legs take longer steps, which bounds the search.
constexpr double kMostStepsInLeg = 160;
// Rounding the corners shortens the road, and the full ground is rougher than the search's.
constexpr double kShareOfGrade = 0.88;
constexpr double kShareOfCut = 0.75;
// A road keeps clear of where it was this many steps ago, or a hairpin would close into a loop.
constexpr int kFirstStepKeptClear = 4;
constexpr int kLastStepKeptClear = 24;

// Costs are in metres of easy road.
constexpr double kDepthThatDoublesCost = 2.5;
constexpr double kAvoidedCost = 60;
constexpr double kCrowdedCost = 200;
constexpr double kTurnCost = 0.3;
// Overestimating the rest of the way gives a slightly dearer road, much sooner.
constexpr double kHaste = 1.8;

std::array<glm::dvec2, kHeadings> heading_directions() {
  constexpr glm::dvec2 kTurn{0.9807852804032304, 0.19509032201612825};
  std::array<glm::dvec2, kHeadings> directions{glm::dvec2(1, 0)};
  for (int i = 1; i < kHeadings; ++i) {
    const glm::dvec2 last = directions[i - 1];
    directions[i] = last * kTurn.x + glm::dvec2(-last.y, last.x) * kTurn.y;
  }
  return directions;
}

struct Arrival {
  glm::dvec2 place{};
  double height = 0;
  double cost = 0;
  int previous = -1;
  // None at the start of the road.
  std::optional<int8_t> heading;
  bool is_at_goal = false;
  // A diagonal step can end in the square where it began. It does not compete with the arrival that it came from.
  bool stays_in_slot = false;
};

struct Land {
  const MapSampler& ground;
  const MapSampler& avoid;
  glm::dvec2 middle;
};

// From one waypoint to the next.
class LegSearch {
 public:
  LegSearch(const Land& land, const RoadRules& rules, const Polyline& route, Arrival start, const Station& goal,
            double deepest_cut)
      : land_(land),
        rules_(rules),
        goal_(goal),
        goal_height_(land.ground(goal.place)),
        grade_(std::max(rules.grade * kShareOfGrade, 1e-6)),
        deepest_cut_(deepest_cut),
        start_(std::min(static_cast<int>(route.size()) - 1, kLastStepKeptClear)) {
    for (int i = 0; i < start_; ++i)
      arrivals_.push_back({.place = route.rbegin()[start_ - i].place, .previous = i - 1});
    start.previous = start_ - 1;
    start.is_at_goal = false;
    arrivals_.push_back(start);
    const double distance = glm::distance(start.place, goal.place);
    const double span = std::max(distance, std::min(std::abs(goal_height_ - start.height) / grade_ / 4, 2 * distance));
    step_ = std::max(kStepInRadii * rules.turn_radius, span / kMostStepsInLeg);
    clearance_ = std::min(std::max(2.5 * goal.width, 1.2 * step_), 2.2 * step_);
    const double margin = std::max(0.6 * span, 40 * step_);
    low_ = glm::max(glm::min(start.place, goal.place) - margin, -land.middle);
    high_ = glm::max(glm::min(glm::max(start.place, goal.place) + margin, land.middle), low_);
    const glm::ivec2 squares = glm::ivec2((high_ - low_) / step_) + 1;
    columns_ = squares.x;
    best_.assign(static_cast<size_t>(squares.x) * squares.y * kSectors, std::numeric_limits<float>::infinity());
  }

  // Appends the places after the start, and returns the arrival at the goal. If there is no way, it appends nothing,
  // and returns the arrival that came nearest.
  Arrival drive(Polyline& route) {
    open_.emplace(0, start_);
    int nearest = start_;
    for (int64_t count = 1; !open_.empty(); ++count) {
      const auto [estimate, index] = open_.top();
      open_.pop();
      if (count % 65536 == 0) rules_.checkpoint();
      const Arrival here = arrivals_[index];
      if (here.is_at_goal) return retrace(index, route);
      if (index > start_ && !here.stays_in_slot) {
        float& best = best_[slot_of(here)];
        if (estimate > best) continue;
        best = -1;
      }
      if (way_left(here) < way_left(arrivals_[nearest])) nearest = index;
      expand(here, index);
    }
    return arrivals_[nearest];
  }

 private:
  size_t slot_of(const Arrival& arrival) const {
    const glm::ivec2 square((arrival.place - low_) / step_);
    return (static_cast<size_t>(square.y) * columns_ + square.x) * kSectors + *arrival.heading / kHeadingsInSector;
  }

  double way_left(const Arrival& arrival) const {
    return std::max(glm::distance(arrival.place, goal_.place), std::abs(goal_height_ - arrival.height) / grade_);
  }

  // The cost of turning to face the goal. Without it a hasty search would put off every turn, and circle its goal. A
  // road that has far to climb may face any way.
  double turning_left(const Arrival& arrival) const {
    constexpr double kChordOfHeading = 0.196;
    const glm::dvec2 rest = goal_.place - arrival.place;
    const double distance = std::max(glm::length(rest), 1e-6);
    const double headings = glm::distance(rest / distance, directions_[*arrival.heading]) / kChordOfHeading;
    const double climb = std::abs(goal_height_ - arrival.height) / grade_;
    return kTurnCost * step_ * headings * std::max(1 - square_of(climb / distance), 0.0);
  }

  void expand(const Arrival& here, int index) {
    passed_.clear();
    for (int at = index, steps = 1; at >= 0 && steps <= kLastStepKeptClear; at = arrivals_[at].previous, ++steps) {
      const glm::dvec2 offset = arrivals_[at].place - here.place;
      if (steps >= kFirstStepKeptClear && glm::dot(offset, offset) < square_of(clearance_ + step_))
        passed_.push_back(arrivals_[at].place);
    }
    if (!here.heading) {
      for (int heading = 0; heading < kHeadings; ++heading) advance(here, index, heading, 0);
    } else {
      for (const int turn : kTurns)
        advance(here, index, (*here.heading + turn + kHeadings) % kHeadings, std::abs(turn));
    }
    approach_goal(here, index);
  }

  void advance(const Arrival& here, int index, int heading, int turn) {
    Arrival next{.place = here.place + directions_[heading] * step_, .previous = index, .heading = heading};
    if (glm::clamp(next.place, low_, high_) != next.place) return;
    next.stays_in_slot = index > start_ && slot_of(next) == slot_of(here);
    float& best = best_[slot_of(next)];
    if (best < 0 && !next.stays_in_slot) return;
    const MapSampler::Sample ground = land_.ground.with_slope(next.place);
    // Bends are built less steep.
    const double rise = grade_ * step_ * (1 - 0.12 * turn * std::min(rules_.turn_radius / step_, 1.0));
    next.height = std::clamp(ground.value, here.height - rise, here.height + rise);
    const double depth = std::abs(ground.value - next.height);
    if (depth > deepest_cut_) return;
    const double earth = square_of(depth / kDepthThatDoublesCost);
    const double hillside = square_of(glm::length(ground.slope) * goal_.width / 2 / kDepthThatDoublesCost) / 2;
    const double avoided = kAvoidedCost * std::clamp(land_.avoid(next.place), 0.0, 1.0);
    double crowded = 0;
    for (const glm::dvec2 passed : passed_)
      crowded = std::max(crowded, kCrowdedCost * (1 - glm::distance(passed, next.place) / clearance_));
    next.cost = here.cost + step_ * (1 + earth + hillside + avoided + crowded + kTurnCost * turn * turn);
    // A road that is off the ground has still to get back to it.
    const auto estimate =
        static_cast<float>(next.cost + kHaste * way_left(next) + turning_left(next) + earth * depth / (6 * grade_));
    if (!next.stays_in_slot) {
      if (estimate >= best) return;
      best = estimate;
    }
    push(next, estimate);
  }

  void approach_goal(const Arrival& here, int index) {
    constexpr double kCosineOfWidestTurn = 0.9;
    const glm::dvec2 rest = goal_.place - here.place;
    const double distance = glm::length(rest);
    if (distance > 3 * step_ || (index > start_ && distance < step_)) return;
    const bool must_line_up = here.heading && distance >= step_;
    if (must_line_up && glm::dot(rest, directions_[*here.heading]) < kCosineOfWidestTurn * distance) return;
    const double height = std::clamp(goal_height_, here.height - grade_ * distance, here.height + grade_ * distance);
    const double depth = std::abs(goal_height_ - height);
    if (depth > deepest_cut_) return;
    const ptrdiff_t heading =
        std::ranges::max_element(directions_, {}, [&](glm::dvec2 each) { return glm::dot(each, rest); }) -
        directions_.begin();
    // Stopping short of the goal's height must cost more than climbing to it would.
    const double cost = here.cost + kHaste * distance + depth / grade_ * (2 + depth);
    push({goal_.place, height, cost, index, static_cast<int8_t>(heading), true}, static_cast<float>(cost));
  }

  void push(const Arrival& arrival, float estimate) {
    open_.emplace(estimate, static_cast<int>(arrivals_.size()));
    arrivals_.push_back(arrival);
  }

  Arrival retrace(int last, Polyline& route) const {
    const auto before = std::ssize(route);
    for (int at = last; at > start_; at = arrivals_[at].previous) route.push_back({arrivals_[at].place, goal_.width});
    std::reverse(route.begin() + before, route.end());
    return {
        .place = goal_.place, .height = arrivals_[last].height, .heading = arrivals_[last].heading, .is_at_goal = true};
  }

  static double square_of(double x) { return x * x; }

  const Land& land_;
  const RoadRules& rules_;
  const std::array<glm::dvec2, kHeadings> directions_ = heading_directions();
  Station goal_;
  double goal_height_;
  double grade_;
  double deepest_cut_;
  // The arrivals before this one are the end of the leg before.
  int start_;
  double step_ = 0;
  double clearance_ = 0;
  glm::dvec2 low_{};
  glm::dvec2 high_{};
  int columns_ = 0;
  std::vector<Arrival> arrivals_;
  // Earlier places that the step in hand could come close to.
  std::vector<glm::dvec2> passed_;
  // For each square and sector, the lowest estimate so far. It is negative once the search has gone on from there.
  std::vector<float> best_;
  // No two entries are equal, so every standard library pops them in the same order.
  std::priority_queue<std::pair<float, int>, std::vector<std::pair<float, int>>, std::greater<>> open_;
};

// A first search leaves room for the roughness of the full ground. A second digs as deep as it may.
Arrival drive_leg(const Land& land, const RoadRules& rules, Polyline& route, const Arrival& start,
                  const Station& goal) {
  const double deepest = rules.deepest_cut.value_or(3 * kUsualDeepestCut);
  Arrival arrival;
  for (const double cut : {kShareOfCut * rules.deepest_cut.value_or(kUsualDeepestCut), deepest}) {
    rules.checkpoint();
    arrival = LegSearch(land, rules, route, start, goal, cut).drive(route);
    if (arrival.is_at_goal) return arrival;
  }
  throw InputError(
      R"(the road {} finds no way to {} at a grade of {:.3g}%, with cuts and fills of up to {} m; it gets as far as {}. Allow a larger "max_grade" or "max_cut", or add points to lead it round)",
      in_quotes(rules.name), describe_place(goal.place), 100 * rules.grade, deepest, describe_place(arrival.place));
}

// The search can hold a course between two headings only by taking them in turn. Real bends are left alone.
void remove_wobble(Polyline& line) {
  constexpr double kGentleTurn = 0.3;
  for (int round = 0; round < 8; ++round) {
    const Polyline before = line;
    const auto bend = [&](size_t i) { return before[i - 1].place - 2.0 * before[i].place + before[i + 1].place; };
    const auto is_gentle = [&](size_t i) {
      return glm::length(bend(i)) < kGentleTurn * glm::distance(before[i].place, before[i + 1].place);
    };
    for (size_t i = 2; i + 2 < line.size(); ++i) {
      if (is_gentle(i - 1) && is_gentle(i) && is_gentle(i + 1)) line[i].place += bend(i) / 4.0;
    }
  }
}

// Chaikin's corner cutting.
Polyline rounded(const Polyline& line) {
  Polyline result{line.front()};
  for (size_t i = 0; i + 1 < line.size(); ++i) {
    for (const double share : {0.25, 0.75})
      result.push_back({line[i].place + (line[i + 1].place - line[i].place) * share, line[i].width});
  }
  result.push_back(line.back());
  return result;
}

}  // namespace

Polyline find_route(const Polyline& waypoints, const MapSampler& ground, const MapSampler& avoid, glm::dvec2 extent,
                    const RoadRules& rules) {
  constexpr size_t kMostSteps = 16384;
  const Land land{ground, avoid, extent / 2.0};
  Polyline route{waypoints.front()};
  Arrival arrival{.place = route[0].place, .height = ground(route[0].place)};
  for (const Station& goal : std::span(waypoints).subspan(1)) {
    arrival = drive_leg(land, rules, route, arrival, goal);
    if (route.size() > kMostSteps) {
      throw InputError("the road {} is too long by {}; split it between several nodes", in_quotes(rules.name),
                       describe_place(goal.place));
    }
  }
  remove_wobble(route);
  return rounded(rounded(route));
}

}  // namespace kiln
