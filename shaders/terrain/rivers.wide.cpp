#include "core/read_file.h"
#include "core/suggest.h"
#include "shaders/terrain/support/water.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "flow",
     .type = Type::kNumberOrNode,
     .fallback = "0",
     .range = {0, 1},
     .help = "An erode node's NAME.flow, which keeps the rivers to their old courses across plains."},
    {.name = "catchment",
     .range = {1e-6},
     .unit = "square kilometres",
     .help = "The land that must drain through a place for a stream to start there. By default, 1% of the map."},
    {.name = "width",
     .fallback = "4",
     .range = kLineWidthRange,
     .unit = "m",
     .help = "Of a stream at its source. It doubles when the land that it drains is four times as large."},
    kRiverDepthParameter,
    meander_parameter("1.5"),
    kBankAngleParameter,
    kRiverRoughnessParameter,
    kStandingWaterParameter,
    kShoreParameter,
    kDistanceReachParameter,
    kNodeSeedParameter,
});

// One task routes the water on a grid of at most this size.
constexpr int kLongestSide = 1025;

// A narrower stream would break into pools.
float least_half_width(const MapGrid& grid) { return 0.55F * cell_diagonal(grid); }

StoredField plan(NodePlanner& node) {
  std::vector<int> stages = plan_river_land(node, kLongestSide);
  const bool has_flow = node.parameters()["flow"].is_text();
  stages.push_back(node.input("flow", has_flow ? node.size_of(stages[0]) : Size{2, 2}));
  return {plan_river_result(node, plan_lines(node, stages))};
}

Image lay_out(const PassCall& call) {
  const Value& parameters = call.parameters;
  const MapGrid grid = call.grid.resized(call.inputs[0].rect().size());
  StreamRules rules{.catchment = parameters.has("catchment") ? 1e6 * parameters["catchment"].precise_number()
                                                             : grid.extent.x * grid.extent.y / 100,
                    .first_width = parameters["width"].precise_number(),
                    .swing = parameters["meander"].precise_number(),
                    .seed = call.seed};
  if (parameters["standing_water"].is_number()) rules.sea_level = parameters["standing_water"].number();
  std::vector<Polyline> streams = reading("the node " + in_quotes(call.name), [&] {
    return trace_streams(river_land(call), {call.inputs.back(), grid}, grid, rules);
  });
  return pack_rivers(call, std::move(streams), least_half_width(map_of(call)));
}

Image run(const PassCall& call) {
  if (pass_of(call) == kLinesPass) return lay_out(call);
  return run_river_pass(call, least_half_width(call.grid), 4 * call.parameters["depth"].number(),
                        3 * call.parameters["width"].number());
}

}  // namespace

extern constexpr NodeType rivers_node{
    .declaration =
        {"rivers", "Puts streams where the land's water gathers, widening as they join. It has the results of a river.",
         kParameters},
    .plan = plan,
    .run = run,
    .extra_results = kRiverResults,
    .has_lines = true,
};

}  // namespace kiln::KILN_ISA
