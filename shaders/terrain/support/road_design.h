#pragma once

#include <functional>
#include <optional>

#include "shaders/terrain/support/polyline.h"

namespace kiln {

// Metres of cut or fill past which a road needs the user's leave.
inline constexpr double kUsualDeepestCut = 30;

struct RoadRules {
  // The node's, for messages.
  std::string name;
  double grade = 0;
  // How far the road may lie below or above the ground.
  std::optional<double> deepest_cut;
  double turn_radius = 0;
  // Level ground on each side of the roadway.
  double shoulder = 0;
  // The shorter side of the bake's cells.
  double cell = 0;
  std::function<void()> checkpoint;
};

// Finds a way through the waypoints that needs little earth moved, and keeps off ground where `avoid` is 1.
// Throws InputError if there is none.
Polyline find_route(const Polyline& waypoints, const MapSampler& ground, const MapSampler& avoid, glm::dvec2 extent,
                    const RoadRules& rules);

// Gives the stations heights that keep to the grade, and above any water. Roads that meet do so on one level. The ends
// lie on the ground if the grade allows it. Throws InputError if that takes too deep a cut.
void grade_roads(std::vector<Polyline>& roads, const MapSampler& ground, const MapSampler& water_depth,
                 const RoadRules& rules);

// A warning for graded roads that end off the ground, or that need more than the usual cut or fill.
std::optional<std::string> earthworks_warning(const std::vector<Polyline>& roads, std::string_view name,
                                              const Value& node);

}  // namespace kiln
