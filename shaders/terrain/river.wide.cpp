#include "shaders/terrain/support/water.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    kPointsParameter,
    kLinesParameter,
    kGeoJsonParameter,
    kCoordinatesParameter,
    kSmoothLineParameter,
    {.name = "width", .fallback = "20", .range = kLineWidthRange, .unit = "m", .help = "Of the water."},
    {.name = "widening",
     .fallback = "1",
     .range = {0.1, 20},
     .help = "How many times wider the river is at its mouth than at its source."},
    kRiverDepthParameter,
    meander_parameter("0"),
    kBankAngleParameter,
    kRiverRoughnessParameter,
    kStandingWaterParameter,
    kShoreParameter,
    kDistanceReachParameter,
    kNodeSeedParameter,
});

// All four samples around any point of the centre line are then wet.
float least_half_width(const MapGrid& grid) { return 1.05F * cell_diagonal(grid); }

StoredField plan(NodePlanner& node) { return {plan_river_result(node, plan_lines(node, plan_river_land(node, 2049)))}; }

Image lay_out(const PassCall& call, float width) {
  const MapGrid map = map_of(call);
  std::vector<Polyline> rivers =
      subdivided(given_lines(call.parameters), std::max(width / 4.0, map.finest_spacing() / 4),
                 call.parameters["smooth"].boolean());
  const double growth = call.parameters["widening"].precise_number() - 1;
  uint32_t seed = call.seed;
  for (Polyline& river : rivers) {
    const std::vector<double> distances = distances_along(river);
    for (size_t i = 0; i < river.size(); ++i) river[i].width *= 1 + growth * distances[i] / distances.back();
    meander(river, river_land(call), call.parameters["meander"].precise_number(), seed += 0x85ebca77U);
  }
  return pack_rivers(call, std::move(rivers), least_half_width(map));
}

Image run(const PassCall& call) {
  const float width = call.parameters["width"].number();
  if (pass_of(call) == kLinesPass) return lay_out(call, width);
  const float shelf = std::min(4 * call.parameters["depth"].number(), 0.4F * width);
  return run_river_pass(call, least_half_width(call.grid), shelf, width);
}

}  // namespace

extern constexpr NodeType river_node{
    .declaration =
        {"river",
         "Carves a bed along points, from source to mouth, whose water never rises. NAME.water is the height "
         "of the surface, or of dry ground; NAME.depth and NAME.distance are in metres; NAME.mask is 1 in the "
         "water; NAME.shore is 1 at its edge.",
         kParameters, check_lines},
    .plan = plan,
    .run = run,
    .extra_results = kRiverResults,
    .has_lines = true,
};

}  // namespace kiln::KILN_ISA
