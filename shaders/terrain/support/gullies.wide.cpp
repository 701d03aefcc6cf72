#include "shaders/terrain/support/gullies.h"

#include "shaders/terrain/support/map_grid.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

// A stream starts to cut when it drains this many cells. Those that drain more than the second are the coarser grid's.
constexpr float kFewestCells = 6;
constexpr float kMostCells = 200;
constexpr float kCornerJitter = 0.8F;

// A cell's receiver is stored as its number among the neighbours, plus one. A pit has none.
void step(const Image& ground, const Image& softness, const MapGrid& grid, uint32_t seed, const Rect& rect,
          const Image& state, Image& next) {
  const auto cell_area = static_cast<float>(grid.spacing().x * grid.spacing().y);
  std::array<float, kNeighbourCount> nearness = neighbour_distances(grid.spacing());
  for (float& each : nearness) each = 1 / each;
  for_each_vector(
      rect, [=, height = PlaneReader(state, kGullyHeight), area = PlaneReader(state, kGullyArea),
             receiver = PlaneReader(state, kGullyReceiver), uncut = PlaneReader(ground), soft = PlaneReader(softness),
             set_height = PlaneWriter(next, kGullyHeight), set_area = PlaneWriter(next, kGullyArea),
             set_receiver = PlaneWriter(next, kGullyReceiver)](int x, int y) {
        const Float own = height(x, y);
        // Favouring corners or sides at random hides the grid's eight directions.
        const Float corner_weight = fma(cell_random(Int::lane_index() + x, y, seed) - 0.5F, kCornerJitter, 1.0F);
        Float drained = cell_area;
        Float steepest = -kInfinity;
        Float chosen = 0.0F;
        Float below = own;
#pragma GCC unroll 8
        for (int k = 0; k < kNeighbourCount; ++k) {
          const int east = x + kNeighbourX[k];
          const int south = y + kNeighbourY[k];
          drained += select(receiver(east, south) == static_cast<float>((k ^ 1) + 1), area(east, south), 0.0F);
          const Float drop = own - height(east, south);
          const Float slope = drop * (k < 4 ? Float(nearness[k]) : corner_weight * nearness[k]);
          const Mask steeper = slope > steepest;
          chosen = select(steeper, static_cast<float>(k + 1), chosen);
          below = select(steeper, height(east, south), below);
          steepest = max(steepest, slope);
        }
        const Float inverse_run =
            select(chosen > 4.0F, nearness[4], select(chosen > 2.0F, Float(nearness[2]), nearness[0]));
        const Float power =
            soft(x, y) * sqrt(clamp(drained - kFewestCells * cell_area, 0.0F, kMostCells * cell_area)) * inverse_run;
        const Float cut = below + max(uncut(x, y) - below, 0.0F) / (1.0F + power);
        set_height(x, y, mix(own, cut, 0.5F));
        set_area(x, y, mix(area(x, y), drained, 0.8F));
        set_receiver(x, y, select(steepest > 0.0F, chosen, 0.0F));
      });
}

}  // namespace

Image weather(const Image& smooth, uint32_t seed) {
  constexpr int kReach = kWeatheringReach;
  constexpr float kSharpening = 0.4F;
  // In proportion to the fall across a cell, so that plains stay smooth.
  constexpr float kCragHeight = 0.15F;
  Image ground(smooth.rect().grown(-kReach, -kReach), 1);
  fill_plane(ground, 0, ground.rect(), [seed, height = PlaneReader(smooth)](int x, int y) {
    const Float west = height(x - kReach, y);
    const Float east = height(x + kReach, y);
    const Float north = height(x, y - kReach);
    const Float south = height(x, y + kReach);
    const Float convexity = height(x, y) - (west + east + north + south) * 0.25F;
    const Float fall = sqrt(square(east - west) + square(south - north)) * (0.5F / kReach);
    const Int column = Int::lane_index() + x;
    const Float crag =
        fma(smooth_random(column + 1, y + 1, 2, ~seed) - 0.5F, 1.5F, smooth_random(column, y, 1, seed) - 0.5F);
    return fma(fall * kCragHeight, crag, fma(max(convexity, 0.0F), kSharpening, height(x, y)));
  });
  return ground;
}

Image wander(const Image& straight, uint32_t seed) {
  Image bent(straight.rect().grown(-kWanderReach, -kWanderReach), straight.channels());
  for_each_vector(bent.rect(), [&](int x, int y) {
    const Int column = Int::lane_index() + x;
    const auto shift = [&](uint32_t stream) {
      return fma(smooth_random(column, y, 2, stream) - 0.5F, 0.8F,
                 (smooth_random(column + 3, y + 3, 3, ~stream) - 0.5F) * 1.8F);
    };
    const Float east = shift(seed * 3);
    const Float south = shift(seed * 5 + 0x846ca68bU);
    for (int channel = 0; channel < bent.channels(); ++channel) {
      sample_between(straight, channel, column + to_int(floor(east)), to_int(floor(south)) + y, fract(east),
                     fract(south))
          .store(bent.cell(channel, x, y));
    }
  });
  return bent;
}

Image cut_gullies(const Image& ground, const Image& softness, const MapGrid& grid, uint32_t seed) {
  Image state(ground.rect(), 3);
  Image next(ground.rect(), 3);
  state.paste(ground);
  for (int done = 1; done <= kGullySteps; ++done) {
    step(ground, softness, grid, seed, ground.rect().grown(-done, -done), state, next);
    std::swap(state, next);
  }
  return state;
}

}  // namespace kiln::KILN_ISA
