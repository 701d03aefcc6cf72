#include "shaders/terrain/support/drainage.h"
#include "shaders/terrain/support/landform.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "width", .fallback = "700", .range = {1, 1e5}, .unit = "m", .help = "Of the largest troughs."},
    {.name = "depth",
     .fallback = "50",
     .range = {0, 1e4},
     .unit = "m",
     .help = "How far they are dug below the rivers. Smaller ones are dug less, and so hang above them."},
    {.name = "branches",
     .fallback = "0.5",
     .range = {0, 1},
     .help = "How far up the side valleys the ice reached. Each branch ends in a cirque."},
    kNodeSeedParameter,
    kMaskParameter,
});

// The channels of the last pass, which are also the node's results.
enum Channel : uint8_t { kHeight, kMask };
// The channels of the coarse pass. The second is 0 along the middle of a trough, and 1 at its sides.
enum Trough : uint8_t { kSurface, kAcross };

constexpr double kCellsAcross = 36;
constexpr double kMostCells = 1024;
// A trough's sides rise by this share of its half-width, and go on for this many half-widths.
constexpr float kSideRise = 0.45F;
constexpr float kSideReach = 1.9F;

// The grid does not depend on the size of the bake, so a preview has the same valleys.
Size coarse_size(const Value& parameters, const MapGrid& grid) {
  const double cell = std::max(parameters["width"].precise_number() / kCellsAcross,
                               std::max(grid.extent.x, grid.extent.y) / kMostCells);
  const auto most = static_cast<int>(kMostCells) + 1;
  return grid.resized({most, most}).coarsened(cell);
}

StoredField plan(NodePlanner& node) {
  const Size size = node.grid().size;
  const Size coarse = coarse_size(node.parameters(), node.grid());
  const int troughs =
      node.add({.size = coarse, .inputs = {{node.input("input", coarse)}}, .cell_cost = 500, .whole = true});
  return {
      node.add({.size = size,
                .inputs = {{node.input("input", size)}, {node.resample({troughs, 0, 2}, size).stage, Reach::halo(1)}},
                .cell_cost = 12}),
      node.result()};
}

// A point on the middle line of a glacier.
struct IceNode {
  glm::vec2 place{};
  float floor = 0;
  float half_width = 0;
};

// From 0 on a plain, where ice spreads out and digs nothing, to 1 between two walls.
float confinement(const PassCall& call, glm::ivec2 cell, float distance) {
  const Image& ground = call.inputs[0];
  const glm::vec2 cells = distance / glm::vec2(call.grid.spacing());
  const auto rise = [&](int k) {
    return ground.at(0, std::clamp(cell.x + static_cast<int>(cells.x) * kNeighbourX[k], 0, call.tile.width - 1),
                     std::clamp(cell.y + static_cast<int>(cells.y) * kNeighbourY[k], 0, call.tile.height - 1)) -
           ground.at(0, cell.x, cell.y);
  };
  float walls = 0;
  for (int k = 0; k < kNeighbourCount; k += 2) walls = std::max(walls, std::min(rise(k), rise(k + 1)));
  return std::min(walls / (0.2F * distance), 1.0F);
}

// Ice follows the rivers, but cannot take their bends or their steps. Cells without ice have no width.
std::vector<IceNode> lay_ice(const PassCall& call, const Drainage& drainage, const CellValues& ground) {
  constexpr int kSmoothings = 60;
  const float width = call.parameters["width"].number();
  const float depth = call.parameters["depth"].number();
  const float reach = 1.05F - call.parameters["branches"].number();
  const float least_area = std::max(width * width * reach * reach, 4 * drainage.cell_area());
  const glm::vec2 spacing(call.grid.spacing());
  std::vector<IceNode> ice(ground.size());
  std::vector<int> cells;
  std::vector<int> feeder(ground.size(), -1);
  for (const int cell : drainage.order) {
    if (drainage.area[cell] < least_area) continue;
    const float size = std::min(std::sqrt(std::sqrt(drainage.area[cell] / (10 * width * width))), 1.0F);
    const glm::ivec2 column_and_row(cell % call.grid.size.width, cell / call.grid.size.width);
    const float dug = depth * size * size * confinement(call, column_and_row, width * size);
    ice[cell] = {glm::vec2(column_and_row) * spacing, ground[cell] - dug, width / 2 * size};
    cells.push_back(cell);
    const int below = drainage.receiver[cell];
    if (below >= 0 && (feeder[below] < 0 || drainage.area[cell] > drainage.area[feeder[below]])) feeder[below] = cell;
  }
  for (int round = 0; round < kSmoothings; ++round) {
    for (const int cell : cells) {
      const int below = drainage.receiver[cell];
      if (below < 0 || feeder[cell] < 0) continue;
      // A side glacier ends where it meets the main one, at its own level.
      if (feeder[below] != cell) continue;
      const IceNode& above = ice[feeder[cell]];
      ice[cell] = {(above.place + ice[below].place) / 2.0F, (above.floor + ice[below].floor) / 2,
                   (above.half_width + ice[below].half_width) / 2};
    }
  }
  return ice;
}

// Lowers the surface to a U around one point.
void dig(const IceNode& ice, const MapGrid& grid, Image& troughs) {
  const glm::vec2 spacing(grid.spacing());
  const glm::ivec2 first((ice.place - kSideReach * ice.half_width) / spacing);
  const glm::ivec2 end((ice.place + kSideReach * ice.half_width) / spacing + 2.0F);
  const Rect rect = Rect::between(first.x, first.y, end.x, end.y).intersection(troughs.rect());
  const auto across = [&](int x, int y) {
    return length({fma(to_float(Int::lane_index() + x), spacing.x, -ice.place.x),
                   static_cast<float>(y) * spacing.y - ice.place.y}) /
           ice.half_width;
  };
  for_each_vector(
      rect, [&, surface = PlaneReader(troughs, kSurface), nearest = PlaneReader(troughs, kAcross),
             set_surface = PlaneWriter(troughs, kSurface), set_nearest = PlaneWriter(troughs, kAcross)](int x, int y) {
        const Float out = across(x, y);
        const Mask reached = (out < kSideReach) & Mask::first(rect.right() - x);
        const Float side = fma(square(out) * out, kSideRise * ice.half_width, ice.floor);
        set_surface(x, y, select(reached, min(surface(x, y), side), surface(x, y)));
        set_nearest(x, y, select(reached, min(nearest(x, y), out), nearest(x, y)));
      });
}

Image dig_troughs(const PassCall& call) {
  const CellValues ground = values_of(call.inputs[0]);
  Drainage drainage(call.grid, {.sea_level = -kInfinity});
  drainage.flood(ground);
  const float width = call.parameters["width"].number();
  Image troughs(call.tile, 2);
  fill_plane(troughs, kSurface, call.tile,
             [=, height = PlaneReader(call.inputs[0])](int x, int y) { return height(x, y) + width / 4; });
  fill_plane(troughs, kAcross, call.tile, [](int /*x*/, int /*y*/) { return Float(kSideReach); });
  for (const IceNode& ice : lay_ice(call, drainage, ground)) {
    if (ice.half_width > 0) dig(ice, call.grid, troughs);
  }
  return troughs;
}

// The ice leaves a trace of the gullies that it cut away, and scours the rock into knolls and buttresses.
Image carve(const PassCall& call) {
  const float width = call.parameters["width"].number();
  const glm::vec2 spacing(call.grid.spacing());
  const PointNoise knolls(width / 4, 6, call.seed, 0.56F, call.grid.origin);
  const GullyPattern ribs(width / 4, 5, call.seed + 1, call.grid.origin);
  const HornGradient horn(call.grid);
  Image result(call.tile, 2);
  for_each_vector(call.tile, [&, ground = PlaneReader(call.inputs[0]), surface = PlaneReader(call.inputs[1], kSurface),
                              across = PlaneReader(call.inputs[1], kAcross), set_height = PlaneWriter(result, kHeight),
                              set_mask = PlaneWriter(result, kMask)](int x, int y) {
    set_mask(x, y, smoothstep(0.9F, 0.6F, across(x, y)));
    const Float reach = smoothstep(kSideReach, 1.3F, across(x, y));
    if (!any(reach > 0.0F)) {
      set_height(x, y, ground(x, y));
      return;
    }
    const Int column = Int::lane_index() + x;
    const Vec2 place{to_float(column) * spacing.x, static_cast<float>(y) * spacing.y};
    const Vec2 slope = horn(column, y, [&](int east, int south) { return surface(x + east, y + south); });
    const Float side = smoothstep(0.15F, 0.9F, length(slope));
    const Float rough = fma(ribs(place, slope), side * 0.02F, knolls(place.x, place.y) * fma(side, 0.035F, 0.016F));
    const Float trough = fma(rough, width, surface(x, y));
    const Float cut = (ground(x, y) - smooth_min(ground(x, y), trough, width / 100)) * fma(side, -0.3F, 0.93F) * reach;
    set_height(x, y, select(reach > 0.0F, ground(x, y) - cut, ground(x, y)));
  });
  return result;
}

Image run(const PassCall& call) { return call.inputs.size() == 1 ? dig_troughs(call) : carve(call); }

}  // namespace

extern constexpr NodeType glacier_node{
    .declaration = {"glacier",
                    "Widens river valleys into U-shaped troughs, with hanging side valleys and cirques. Put it after "
                    "erode. NAME.mask is 1 on their floors.",
                    kParameters},
    .plan = plan,
    .run = run,
    .extra_results = "mask",
};

}  // namespace kiln::KILN_ISA
