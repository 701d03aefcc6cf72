#include "shaders/terrain/support/landform.h"
#include "shaders/terrain/support/resampler.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "depth",
     .type = Type::kNumberOrNode,
     .fallback = "5",
     .range = {0, 1000},
     .unit = "m",
     .help = "How much falls."},
    {.name = "snow_line",
     .unit = "m",
     .help = "The height below which it melts. Without it, snow lies all the way down."},
    {.name = "angle",
     .fallback = "45",
     .range = {5, 80},
     .unit = "degrees",
     .help = "The steepest slope that holds snow."},
    {.name = "distance", .fallback = "120", .range = {0, 1e5}, .unit = "m", .help = "About how far it slides."},
    {.name = "melt", .fallback = "0.4", .range = {0, 1}, .help = "How much the sun takes from slopes that face it."},
    {.name = "sun",
     .fallback = "180",
     .range = {-360, 360},
     .unit = "degrees",
     .help = "Where the midday sun stands, clockwise from north."},
    kMaskParameter,
});

// The channels of the last pass, which are also the node's results.
enum Channel : uint8_t { kHeight, kDepth, kMask };
// The coarsest level has the snowfall in place of a coarser one.
enum Input : uint8_t { kGround, kCoarser };

constexpr int kSteps = 12;
// In those steps snow slides about this far. Longer slides start on a coarser grid.
constexpr double kCellsSlid = 5;
constexpr int kHalo = kSteps + 1;

int plan_level(NodePlanner& node, Size size) {
  const double cells = node.parameters()["distance"].precise_number() / node.grid().resized(size).finest_spacing();
  const auto steps = static_cast<int>(std::ceil(kSteps * std::min(cells / kCellsSlid, 1.0)));
  NodePass pass{.size = size,
                .inputs = {{node.input("input", size), Reach::halo(kHalo)}},
                .details = Value::object({{"steps", steps}, {"last", size == node.grid().size}}),
                .cell_cost = 2.0 + steps};
  const Size coarser{size.width / 2 + 1, size.height / 2 + 1};
  if (cells > 1.5 * kCellsSlid && coarser != size) {
    pass.inputs.push_back({plan_level(node, coarser), resampling_reach(coarser, size, kHalo)});
    pass.details = pass.details.with("coarser", pair_of(coarser));
  } else {
    pass.inputs.push_back({node.input("depth", size), Reach::halo(kHalo)});
  }
  return node.add(pass);
}

StoredField plan(NodePlanner& node) { return {plan_level(node, node.grid().size), node.result()}; }

// The depth that is left of the fall, after the warmth of low ground and of the sun.
void fall(const PassCall& call, Image& depth) {
  // The line lies this many metres higher on a slope of 45 degrees that faces the sun, at a melt of 1.
  constexpr float kSunLift = 400;
  constexpr float kLineWidth = 120;
  const glm::vec2 sun = compass_direction(call.parameters["sun"].number()) * call.parameters["melt"].number();
  const float line = number_or(call.parameters["snow_line"], -1e30F);
  fill_plane(depth, 0, depth.rect(),
             [=, ground = PlaneReader(call.inputs[kGround]), fallen = PlaneReader(call.inputs[kCoarser]),
              horn = HornGradient(call.grid)](int x, int y) {
               const Vec2 slope =
                   horn(Int::lane_index() + x, y, [&](int east, int south) { return ground(x + east, y + south); });
               const Float warmth = clamp(-fma(slope.x, sun.x, slope.y * sun.y), -1.0F, 1.0F);
               const Float cold = smoothstep(-kLineWidth, kLineWidth, ground(x, y) - fma(warmth, kSunLift, line));
               return max(fallen(x, y), 0.0F) * cold * (1.0F - max(warmth, 0.0F));
             });
}

// Snow leaves a cell for each lower neighbour: much of it down a slope that is too steep, and a little down any, which
// fills gullies and bares ribs. What one cell loses its neighbour gains.
void slide(const PassCall& call, const Rect& rect, const Image& depth, Image& next) {
  const float grade = grade_of(call.parameters["angle"].number());
  std::array<float, kNeighbourCount> steepest = neighbour_distances(call.grid.spacing());
  for (float& each : steepest) each = 1 / (each * grade);
  fill_plane(next, 0, rect, [=, ground = PlaneReader(call.inputs[kGround]), snow = PlaneReader(depth)](int x, int y) {
    const Float own = snow(x, y);
    Float gain = 0.0F;
#pragma GCC unroll 8
    for (int k = 0; k < kNeighbourCount; ++k) {
      const Float other = snow(x + kNeighbourX[k], y + kNeighbourY[k]);
      const Float rise = (ground(x + kNeighbourX[k], y + kNeighbourY[k]) - ground(x, y)) + (other - own);
      const Float moved =
          fma(saturate(fma(abs(rise), 2.5F * steepest[k], -2.0F)), 0.8F, min(abs(rise) * (0.15F * steepest[k]), 0.2F));
      gain += copy_sign(min(select(rise > 0.0F, other, own) * moved, abs(rise) * 0.5F), rise);
    }
    return max(fma(gain, 0.2F, own), 0.0F);
  });
}

Image run(const PassCall& call) {
  const auto steps = static_cast<int>(call.details["steps"].integer());
  Image depth(call.tile.grown(steps, steps), 1);
  if (call.details.has("coarser")) {
    GridResampler(size_of_pair(call.details["coarser"]), call.grid.size, depth.rect())
        .apply(call.inputs[kCoarser], 0, depth, 0);
  } else {
    fall(call, depth);
  }
  Image next(depth.rect(), 1);
  for (int left = steps - 1; left >= 0; --left) {
    slide(call, call.tile.grown(left, left), depth, next);
    std::swap(depth, next);
  }
  const PlaneReader snow(depth);
  const bool is_last = call.details["last"].boolean();
  Image result(call.tile, is_last ? kMask + 1 : 1);
  fill_plane(result, is_last ? kDepth : 0, call.tile, snow);
  if (!is_last) return result;
  fill_plane(result, kHeight, call.tile,
             [&, ground = PlaneReader(call.inputs[kGround])](int x, int y) { return ground(x, y) + snow(x, y); });
  // Rock shows through a fifth of the usual fall.
  const float thin = call.parameters["depth"].is_number() ? std::max(call.parameters["depth"].number(), 1e-3F) / 5 : 1;
  fill_plane(result, kMask, call.tile, [&](int x, int y) { return smoothstep(0.5F * thin, 1.5F * thin, snow(x, y)); });
  return result;
}

}  // namespace

extern constexpr NodeType snow_node{
    .declaration = {"snow",
                    "Snow that slides off cliffs and settles in gullies and hollows. NAME.depth is in metres, and "
                    "NAME.mask is 1 where it covers the ground.",
                    kParameters},
    .plan = plan,
    .run = run,
    .extra_results = "depth mask",
};

}  // namespace kiln::KILN_ISA
