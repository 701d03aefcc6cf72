#include <glm/geometric.hpp>

#include "shaders/terrain/support/corridor.h"
#include "shaders/terrain/support/road_design.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    kPointsParameter,
    kLinesParameter,
    kGeoJsonParameter,
    kCoordinatesParameter,
    kSmoothLineParameter,
    {.name = "width", .fallback = "8", .range = kLineWidthRange, .unit = "m", .help = "Of the level roadway."},
    {.name = "max_grade", .fallback = "0.1", .range = {0, 1}, .help = "The steepest rise over run: 0.08 is 8%."},
    {.name = "max_cut",
     .range = {0, 1e5},
     .unit = "m",
     .help = "The deepest cutting and the highest embankment. A road that needs more is refused. By default it gets "
             "only a warning, past 30 m."},
    {.name = "route",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "Finds its own way from each point to the next, with switchbacks where it must climb."},
    {.name = "turn_radius", .fallback = "15", .range = {2, 1000}, .unit = "m", .help = "The tightest bend of a route."},
    {.name = "avoid",
     .type = Type::kNumberOrNode,
     .fallback = "0",
     .range = {0, 1},
     .help = "A mask of ground that a route crosses only if it must, such as water."},
    {.name = "bridge",
     .type = Type::kNode,
     .help = "A river's or a lake's NAME.depth. The road keeps 2 m above that water, and leaves a gap for a bridge."},
    kCutAngleParameter,
    kFillAngleParameter,
    kDistanceReachParameter,
});
constexpr std::string_view kResults = "mask distance";

// A route is sought on a grid of its own, so that a preview finds the same one.
Size route_size(const MapGrid& grid) {
  constexpr int kCells = 512;
  return grid.resized({kCells + 1, kCells + 1}).coarsened(std::max(grid.extent.x, grid.extent.y) / kCells);
}

StoredField plan(NodePlanner& node) {
  const bool has_bridges = node.parameters().has("bridge");
  std::vector<int> stages{plan_overview(node, "input")};
  if (node.parameters()["route"].boolean()) {
    for (const char* parameter : {"input", "avoid"}) stages.push_back(node.input(parameter, route_size(node.grid())));
  }
  if (has_bridges) stages.push_back(plan_overview(node, "bridge"));
  return {plan_along(node, wanted_pass(node, kResults), plan_lines(node, stages),
                     has_bridges ? std::vector{node.input("bridge", node.grid().size)} : std::vector<int>())};
}

// Grading compares each station with all those within a few cells, so a coarse grid needs fewer of them.
Polyline thinned(const Polyline& road, double least_step) {
  Polyline kept{road.front()};
  for (const Station& station : std::span(road).subspan(1, road.size() - 2)) {
    if (glm::distance(station.place, kept.back().place) >= least_step) kept.push_back(station);
  }
  kept.push_back(road.back());
  return kept;
}

Image lay_out(const PassCall& call) {
  const Value& parameters = call.parameters;
  const MapGrid map = map_of(call);
  RoadRules rules{.name = call.name,
                  .grade = parameters["max_grade"].precise_number(),
                  .turn_radius = parameters["turn_radius"].precise_number(),
                  .shoulder = cell_diagonal(map),
                  .cell = map.finest_spacing(),
                  .checkpoint = call.checkpoint};
  if (parameters.has("max_cut")) rules.deepest_cut = parameters["max_cut"].precise_number();
  std::vector<Polyline> roads = given_lines(parameters);
  if (parameters["route"].boolean()) {
    for (Polyline& road : roads)
      road = find_route(road, {call.inputs[1], map}, {call.inputs[2], map}, map.extent, rules);
  }
  for (Polyline& road : roads) road = thinned(road, rules.shoulder / 8);
  const double step = std::max(parameters["width"].precise_number(), rules.shoulder) / 3;
  roads = subdivided(roads, step, parameters["smooth"].boolean());
  keep_on_map(roads, map.extent);
  const Image dry(Rect::of({2, 2}), 1);
  grade_roads(roads, {call.inputs[0], map}, {parameters.has("bridge") ? call.inputs.back() : dry, map}, rules);
  return pack_lines(call.tile, roads);
}

Image roadway(const PassCall& call) {
  const auto cell = static_cast<float>(call.grid.finest_spacing());
  const Corridor corridor{
      .least_half_width = cell / 2,
      .reach = [cell](float) { return cell; },
      .formula = [cell](const Nearby& nearby, Float, int, int) { return saturate(0.5F - nearby.outside / cell); }};
  return corridor.apply(call, filled_tile(call, 0));
}

// No embankment and no roadway lie in the water under a bridge.
Image with_gaps(const PassCall& call, Image cells, const Image& without_road) {
  if (!call.parameters.has("bridge")) return cells;
  fill_plane(cells, 0, call.tile,
             [cell = PlaneReader(cells), bare = PlaneReader(without_road), depth = PlaneReader(call.inputs.back())](
                 int x, int y) { return select(depth(x, y) > 0.0F, min(cell(x, y), bare(x, y)), cell(x, y)); });
  return cells;
}

Image run(const PassCall& call) {
  const std::string pass = pass_of(call);
  if (pass == kLinesPass) return lay_out(call);
  if (pass == kGroundPass) return with_gaps(call, level_along_lines(call, call.inputs[1]), call.inputs[1]);
  return pass == "mask" ? with_gaps(call, roadway(call), Image(call.tile, 1)) : distance_to_lines(call);
}

}  // namespace

extern constexpr NodeType road_node{
    .declaration =
        {"road",
         "Cuts and fills a road along points, level across and no steeper than a grade. NAME.mask is 1 on the "
         "roadway, and NAME.distance is metres from its middle.",
         kParameters, check_lines},
    .plan = plan,
    .run = run,
    .extra_results = kResults,
    .has_lines = true,
};

}  // namespace kiln::KILN_ISA
