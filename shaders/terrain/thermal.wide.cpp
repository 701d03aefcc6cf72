#include "shaders/terrain/support/angles.h"
#include "shaders/terrain/support/map_grid.h"
#include "shaders/terrain/support/resampler.h"
#include "shaders/terrain/support/stencil.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "angle",
     .type = Type::kNumberOrNode,
     .fallback = "34",
     .range = {0, 89},
     .unit = "degrees",
     .help = "The steepest slope at which debris rests."},
    {.name = "distance", .fallback = "50", .range = {0, 1e6}, .unit = "m", .help = "About how far debris slides."},
    kMaskParameter,
});

// The channels of a pass, which are also the node's results.
enum Channel : uint8_t { kHeight, kDebris, kChange };

constexpr int kSteps = 32;
// Sliding is like diffusion, so in those steps debris gets only this far. Longer slides start on a coarser grid.
constexpr double kCellsSlid = 5;
// The share of an excess that moves in a step. Above an eighth, a cell could give away more than it has to spare.
constexpr float kRate = 0.12F;

int plan_level(NodePlanner& node, Size size) {
  const double cells = node.parameters()["distance"].precise_number() / node.grid().resized(size).finest_spacing();
  const double share = std::min(cells / kCellsSlid, 1.0);
  const auto steps = static_cast<int>(std::ceil(kSteps * share * share));
  NodePass pass{
      .size = size,
      .inputs = {{node.input("input", size), Reach::halo(steps)}, {node.input("angle", size), Reach::halo(steps)}},
      .details = Value::object({{"steps", steps}}),
      .cell_cost = 0.5 * steps};
  const Size coarser{size.width / 2 + 1, size.height / 2 + 1};
  if (cells > 1.5 * kCellsSlid && coarser != size) {
    pass.inputs.push_back({plan_level(node, coarser), resampling_reach(coarser, size, steps)});
    pass.details = pass.details.with("coarser", pair_of(coarser));
  }
  return node.add(pass);
}

StoredField plan(NodePlanner& node) { return {plan_level(node, node.grid().size), node.result()}; }

// What one cell gains its neighbour loses, so no material is made or lost.
void slide(const PlaneReader& height, const PlaneReader& grade, const MapGrid& grid, const Rect& rect, Image& next) {
  fill_plane(next, 0, rect, [=, distances = neighbour_distances(grid.spacing())](int x, int y) {
    const Float own = height(x, y);
    const Float own_grade = grade(x, y);
    Float gain = 0.0F;
#pragma GCC unroll 8
    for (int k = 0; k < kNeighbourCount; ++k) {
      const Float rise = height(x + kNeighbourX[k], y + kNeighbourY[k]) - own;
      const Float limit = (own_grade + grade(x + kNeighbourX[k], y + kNeighbourY[k])) * (distances[k] / 2);
      gain += rise - clamp(rise, -limit, limit);
    }
    return fma(gain, kRate, own);
  });
}

Image run(const PassCall& call) {
  const auto steps = static_cast<int>(call.details["steps"].integer());
  const Rect region = call.tile.grown(steps, steps);
  const PlaneReader input(call.inputs[0]);
  Image grade(region, 1);
  fill_plane(grade, 0, region, [degrees = PlaneReader(call.inputs[1])](int x, int y) {
    const Float angle = clamp(degrees(x, y), 0.0F, 89.0F) * kRadiansPerDegree;
    return sin(angle) / cos(angle);
  });

  Image height(region, 1);
  if (call.details.has("coarser")) {
    GridResampler(size_of_pair(call.details["coarser"]), call.grid.size, region)
        .apply(call.inputs[2], kChange, height, 0);
  }
  fill_plane(height, 0, region, [&, change = PlaneReader(height)](int x, int y) { return input(x, y) + change(x, y); });
  Image next(region, 1);
  for (int left = steps - 1; left >= 0; --left) {
    slide(PlaneReader(height), PlaneReader(grade), call.grid, call.tile.grown(left, left), next);
    std::swap(height, next);
  }

  Image result(call.tile, 3);
  const PlaneReader settled(height);
  fill_plane(result, kHeight, call.tile, settled);
  fill_plane(result, kDebris, call.tile, [&](int x, int y) { return max(settled(x, y) - input(x, y), 0.0F); });
  fill_plane(result, kChange, call.tile, [&](int x, int y) { return settled(x, y) - input(x, y); });
  return result;
}

}  // namespace

extern constexpr NodeType thermal_node{
    .declaration = {"thermal",
                    "Thermal erosion: steep ground crumbles into scree. NAME.debris is the scree's depth in metres.",
                    kParameters},
    .plan = plan,
    .run = run,
    .extra_results = "debris",
};

}  // namespace kiln::KILN_ISA
