#include "core/suggest.h"
#include "shaders/support/list_tile.h"
#include "shaders/terrain/support/pools.h"
#include "shaders/terrain/support/water.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "min_area", .fallback = "1000", .range = {0}, .unit = "square metres", .help = "Smaller pools stay dry."},
    {.name = "min_depth",
     .fallback = "0.5",
     .range = {0},
     .unit = "m",
     .help = "Pools that are nowhere this deep stay dry."},
    {.name = "sea_level", .unit = "m", .help = "Ground below this is sea, into which lakes drain."},
    kShoreParameter,
});
constexpr std::string_view kResults = "water depth mask shore";

Value details_of(NodePlanner& node, std::string_view pass) {
  return Value::object({{"pass", std::string(pass)}, {"size", pair_of(node.grid().size)}, {"side", node.block_side()}});
}

// Makes a list for each block, and then one of them all.
int plan_lists(NodePlanner& node, int ground, int water, std::string_view each, std::string_view all) {
  const int side = node.block_side();
  const Tiling blocks{node.grid().size, {side, side}};
  const Reach block{
      .halo_x = 1, .halo_y = 1, .multiply = side, .divide = kListWidth, .multiply_y = side, .divide_y = 1};
  const int lists = node.add({.size = {blocks.columns() * kListWidth, blocks.rows()},
                              .inputs = {{ground, block}, {water, block}},
                              .details = details_of(node, each),
                              .cell_cost = static_cast<double>(side) * side / kListWidth,
                              .tile = {kListWidth, 1}});
  return node.add(
      {.size = {kListWidth, 1}, .inputs = {{lists, Reach::lists()}}, .details = details_of(node, all), .whole = true});
}

StoredField plan(NodePlanner& node) {
  const std::string_view pass = wanted_pass(node, kResults);
  const int ground = node.input("input", node.grid().size);
  if (pass == kGroundPass) return {ground};
  const int filled = node.fill_depressions({ground}, node.parameters()["sea_level"]).stage;
  const int chosen = plan_lists(node, ground, filled, "rims", "choice");
  const int water = node.add({.size = node.grid().size,
                              .inputs = {{ground, Reach::halo(1)}, {filled, Reach::halo(1)}, {chosen, Reach::lists()}},
                              .details = details_of(node, "water"),
                              .tile = {node.block_side(), node.block_side()},
                              .one_result = true});
  if (pass == kLinesPass) return {plan_lists(node, ground, water, "waterline", kLinesPass)};
  return {pass == "water" ? water : plan_from_water(node, pass, {{ground}, {water}})};
}

Image outlines(const PassCall& call, const MapGrid& map) {
  const std::vector<Polyline> lines = join_waterlines(call.inputs[0], map);
  size_t points = 0;
  for (const Polyline& line : lines) points += line.size();
  if (points > kMostRecordsInTile<LinePoint>) {
    throw InputError(R"(the outlines of {} have more than {} points; give a larger "min_area" or "min_depth")",
                     in_quotes(call.name), kMostRecordsInTile<LinePoint>);
  }
  return pack_lines(call.tile, lines);
}

Image run(const PassCall& call) {
  if (!call.details.has("side")) return run_from_water(call);
  const std::string pass = pass_of(call);
  const MapGrid map = map_of(call);
  const LakeRules rules{call.parameters["min_area"].precise_number() / (map.spacing().x * map.spacing().y),
                        call.parameters["min_depth"].precise_number()};
  if (pass == "choice") return choose_lakes(call.inputs[0], rules, call.tile);
  if (pass == kLinesPass) return outlines(call, map);
  const auto side = static_cast<int>(call.details["side"].integer());
  const glm::ivec2 tile = pass == "water" ? glm::ivec2(side) : glm::ivec2(kListWidth, 1);
  const PoolBlock block{call.inputs[0], call.inputs[1], map.size, side, glm::ivec2(call.tile.x, call.tile.y) / tile};
  if (pass == "water") return drain_small_pools(block, call.inputs[2], rules, call.tile);
  return pass == "rims" ? list_rim_pools(block, call.tile) : list_waterline(block, map, call.tile);
}

}  // namespace

extern constexpr NodeType lakes_node{
    .declaration = {"lakes",
                    "Fills each hollow with water, up to its outlet, and leaves the ground as it is. NAME.water is the "
                    "height of the surface, or of dry ground; NAME.depth is in metres; NAME.mask is 1 in the water; "
                    "NAME.shore is 1 at its edge.",
                    kParameters},
    .plan = plan,
    .run = run,
    .extra_results = kResults,
    .has_lines = true,
};

}  // namespace kiln::KILN_ISA
