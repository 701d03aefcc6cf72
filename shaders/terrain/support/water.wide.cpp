#include "shaders/terrain/support/water.h"

#include "core/error.h"
#include "shaders/terrain/support/angles.h"
#include "shaders/terrain/support/shared_kernels.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

constexpr float kFreeboardInDepths = 0.4F;

glm::ivec2 shore_cells(const Value& parameters, const MapGrid& grid) {
  constexpr double kMostCells = 1024;
  const glm::dvec2 cells = parameters["shore"].precise_number() / grid.spacing();
  if (std::max(cells.x, cells.y) > kMostCells)
    throw InputError(R"(a "shore" can be at most {} cells wide, which is {:.4g} m here)", kMostCells,
                     kMostCells * grid.finest_spacing());
  return {static_cast<int>(cells.x) + 1, static_cast<int>(cells.y) + 1};
}

// The input is the mask. Distances are to the cells on either side of the waterline: down the columns, and then across.
Image shore_of(const PassCall& call) {
  const Image& mask = call.inputs[0];
  if (const glm::vec2 range = range_of(mask, mask.rect(), 0, 0); range.x == range.y) return {call.tile, 1};
  const glm::ivec2 reach = shore_cells(call.parameters, call.grid);
  const Rect region = call.tile.grown(reach.x, reach.y);
  const auto far = static_cast<float>(reach.y);
  Image rows(region, 1);
  const PlaneReader apart(rows);
  fill_plane(rows, 0, region, [&, wet = PlaneReader(mask)](int x, int y) {
    const Float around = (wet(x - 1, y) + wet(x + 1, y)) + (wet(x, y - 1) + wet(x, y + 1));
    return select(around != wet(x, y) * 4.0F, 0.0F, y == region.y ? Float(far) : min(apart(x, y - 1) + 1.0F, far));
  });
  for (int y = region.bottom() - 2; y >= call.tile.y; --y) {
    fill_plane(rows, 0, {region.x, y, region.width, 1},
               [&](int x, int row) { return min(apart(x, row), apart(x, row + 1) + 1.0F); });
  }
  const glm::vec2 spacing(call.grid.spacing());
  const float width = std::max(call.parameters["shore"].number(), 1e-3F * std::min(spacing.x, spacing.y));
  Image shore(call.tile, 1);
  fill_plane(shore, 0, call.tile, [&](int x, int y) {
    Float nearest = kInfinity;
    for (int step = -reach.x; step <= reach.x; ++step)
      nearest = min(nearest, square(apart(x + step, y) * spacing.y) + square(static_cast<float>(step) * spacing.x));
    return 1.0F - smoothstep(0.0F, width, sqrt(nearest));
  });
  return shore;
}

// The lesser, rounded where the two are less than `width` apart.
KILN_INLINE Float rounded_min(Float a, Float b, Float width) {
  const Float overlap = max(width - abs(a - b), 0.0F);
  return min(a, b) - overlap * overlap / (4.0F * width);
}

}  // namespace

int plan_from_water(NodePlanner& node, std::string_view pass, const std::vector<StageInput>& surfaces) {
  if (pass != "shore") return plan_map(node, pass, surfaces);
  const glm::ivec2 reach = shore_cells(node.parameters(), node.grid()) + 1;
  return plan_map(node, pass, {{plan_from_water(node, "mask", surfaces), {.halo_x = reach.x, .halo_y = reach.y}}});
}

Image run_from_water(const PassCall& call) {
  if (pass_of(call) == "shore") return shore_of(call);
  Image result(call.tile, 1);
  fill_plane(result, 0, call.tile,
             [is_mask = pass_of(call) == "mask", ground = PlaneReader(call.inputs[0]),
              water = PlaneReader(call.inputs[1])](int x, int y) {
               const Float depth = water(x, y) - ground(x, y);
               return is_mask ? select(depth > 0.0F, Float(1.0F), 0.0F) : depth;
             });
  if (call.inputs.size() == 2) return result;
  fill_plane(result, 0, call.tile,
             [own = PlaneReader(result), ground = PlaneReader(call.inputs[2]), standing = PlaneReader(call.inputs[3])](
                 int x, int y) { return select(standing(x, y) > ground(x, y), Float(0.0F), own(x, y)); });
  return result;
}

std::vector<int> plan_river_land(NodePlanner& node, int longest_side) {
  std::vector<int> stages{plan_overview(node, "input", longest_side)};
  if (node.parameters().has("standing_water")) stages.push_back(plan_overview(node, "standing_water", longest_side));
  return stages;
}

RiverLand river_land(const PassCall& call) {
  RiverLand land{{call.inputs[0], call.grid}};
  if (call.parameters.has("standing_water")) land.standing_water.emplace(call.inputs[1], call.grid);
  return land;
}

Image pack_rivers(const PassCall& call, std::vector<Polyline> rivers, float least_half_width) {
  keep_on_map(rivers, call.grid.extent);
  set_water_levels(rivers, river_land(call), kFreeboardInDepths * call.parameters["depth"].number(), least_half_width);
  return pack_lines(call.tile, rivers);
}

int plan_river_result(NodePlanner& node, int lines) {
  const std::string_view pass = wanted_pass(node, kRiverResults);
  if (pass == kLinesPass || pass == "distance") return plan_along(node, pass, lines);
  std::vector<int> standing_water;
  if (node.parameters().has("standing_water")) standing_water = {node.input("standing_water", node.grid().size)};
  const auto carve = [&](std::string_view surface) { return plan_along(node, surface, lines, standing_water); };
  if (pass == kGroundPass || pass == "water") return carve(pass);
  std::vector<StageInput> surfaces{{carve(kGroundPass)}, {carve("water")}};
  // Otherwise the river's mesh would lie on the lake's, and its shore would run across the lake.
  for (const int stage : standing_water)
    surfaces.insert(surfaces.end(), {{node.input("input", node.grid().size)}, {stage}});
  return plan_from_water(node, pass, surfaces);
}

Image run_river_pass(const PassCall& call, float least_half_width, float shelf, float usual_width) {
  const std::string pass = pass_of(call);
  if (pass == "distance") return distance_to_lines(call);
  if (pass != kGroundPass && pass != "water") return run_from_water(call);

  // The top of a bank is rounded over up to this many metres of height.
  constexpr float kWidestLip = 6;
  const float depth = call.parameters["depth"].number();
  const Bank bank{grade_of(call.parameters["bank_angle"].number()), 50};
  // Where the ground falls away beside the river, a low bank holds the water in.
  const Bank levee{0.4F, 20};
  const float crest = std::min(0.5F * kFreeboardInDepths * depth, 1.0F);
  const float crest_width = crest / bank.slope + cell_diagonal(call.grid);
  const PlaneReader standing_water(call.inputs.back());
  const bool wants_water = pass == "water";
  Corridor corridor{.least_half_width = least_half_width,
                    .roughness = 0.6F * call.parameters["roughness"].number(),
                    .wavelength = 4 * usual_width,
                    .cut = bank};
  corridor.reach = [&](float relief) {
    return std::max(bank.run(relief + kWidestLip) / (1 - corridor.roughness), crest_width + levee.run(relief + crest));
  };
  corridor.formula = [&](const Nearby& nearby, Float ground, int x, int y) {
    const Float inward = saturate(-nearby.outside / shelf);
    const Float bed = min(ground, nearby.height - depth * fma(inward * (2.0F - inward), 0.98F, 0.02F));
    const Float cut = rounded_min(ground, nearby.ceiling, clamp(0.3F * nearby.outside, 1e-3F, kWidestLip));
    const Float held =
        nearby.height + min(nearby.outside * bank.slope, crest) - levee.rise(max(nearby.outside - crest_width, 0.0F));
    // With no standing water, the last input is the ground itself.
    const Float shore = select(standing_water(x, y) > ground, ground, max(cut, held));
    return select(nearby.outside < 0.0F, wants_water ? nearby.height : bed, shore);
  };
  return corridor.apply(call, call.inputs[1]);
}

}  // namespace kiln::KILN_ISA
