#include "shaders/terrain/support/landscape.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace kiln {
namespace {

// These were chosen by eye, against hillshades of real mountains.

// The gentlest slope of a river.
constexpr float kLeastGrade = 0.002F;
// The stream power law's coefficient at a strength of 1. With the square root of an area, it has no unit.
constexpr float kStreamPower = 4;
// How far the ground moves towards its valleys in a round. Slower lets rivers capture their neighbours.
constexpr float kRoundShare = 0.3F;
// How much the steepest slope falls with the drained area. Without it, steep ground has flat faces and no ravines.
constexpr float kDebrisFlow = 0.2F;
// Where shapes are kept: a valley's depth for each metre of its basin's length at a strength of 1, and the share of the
// steepest slope that its sides add to the ground's.
constexpr float kKeptDepth = 0.3F;
constexpr float kKeptSides = 0.45F;
// Shares of all the wear that settle at a deposition of 1, and the slopes of their fans.
constexpr float kOldGravel = 0.06F;
constexpr float kOldFanGrade = 0.012F;
constexpr float kYoungGravel = 0.04F;
constexpr float kYoungFanGrade = 0.025F;
// In cells: the bumps that make a river wind, and the depth of the largest one's bed.
constexpr float kPlainRoughness = 0.05F;
constexpr float kBedDepth = 0.3F;

Outlets outlets_of(const MapGrid& grid, const CellValues& ground, float sea_level) {
  return {sea_level, std::max(std::ranges::min(ground), sea_level),
          static_cast<float>(std::max(grid.extent.x, grid.extent.y) / 2)};
}

}  // namespace

Landscape::Landscape(const MapGrid& grid, Rules rules, CellValues uneroded, CellValues strength, CellValues keep,
                     CellValues first_guess)
    : grid_(grid),
      rules_(std::move(rules)),
      uneroded_(std::move(uneroded)),
      strength_(std::move(strength)),
      keep_(std::move(keep)),
      height_(std::move(first_guess)),
      drainage_(grid, outlets_of(grid, uneroded_, rules_.sea_level)) {
  // The coast stays where it was.
  for (size_t cell = 0; cell < height_.size(); ++cell) {
    if (std::min(uneroded_[cell], height_[cell]) <= rules_.sea_level) height_[cell] = uneroded_[cell];
  }
}

void Landscape::carve(int rounds) {
  drainage_.flood(height_);
  incise(1);
  for (int round = 0; round < rounds; ++round) {
    drainage_.descend(height_, rules_.seed);
    incise(kRoundShare);
    rules_.checkpoint();
  }
  soften();
  soften();
  bedrock_ = height_;
}

// The stream power law lowers a cell in proportion to its slope and the square root of its drained area. One implicit
// step from the uneroded ground, solved from the outlets upwards (Braun and Willett 2013), gives the valleys that suit
// the present rivers. The ground moves by `share` towards those.
void Landscape::incise(float share) {
  for (const int cell : drainage_.order) {
    const float below = drainage_.level_below(cell, height_);
    const float run = drainage_.distance[cell];
    const float power = kStreamPower * std::max(strength_[cell], 0.0F) * std::sqrt(drainage_.area[cell]) / run;
    const float unlimited = (uneroded_[cell] - below) / (1 + power);
    const float cells = drainage_.area[cell] / drainage_.cell_area();
    const float limit = rules_.steepest_grade * run / (1 - kDebrisFlow + kDebrisFlow * std::sqrt(std::sqrt(cells)));
    const float rise = unlimited / std::sqrt(1 + unlimited * unlimited / (limit * limit));
    const float least = drainage_.receiver[cell] == Drainage::kOffMap ? 0 : kLeastGrade * run;
    const float worn = keep_.empty() ? below + rise : kept_height(cell, below, below + rise);
    height_[cell] = std::max(height_[cell] + share * (worn - height_[cell]), below + least);
  }
}

// Where shapes are kept, a stream cuts only in proportion to the length of its basin, and the valley's sides are only
// so much steeper than the ground was. The cut then dies out before it reaches a ridge.
float Landscape::kept_height(int cell, float below, float worn) const {
  const int receiver = drainage_.receiver[cell];
  const float channel = kKeptDepth * std::max(strength_[cell], 0.0F) *
                        (std::sqrt(drainage_.area[cell]) - std::sqrt(drainage_.cell_area()));
  const float side =
      receiver < 0 ? 0 : uneroded_[receiver] - below - kKeptSides * rules_.steepest_grade * drainage_.distance[cell];
  return worn + std::clamp(keep_[cell], 0.0F, 1.0F) * std::max(uneroded_[cell] - std::max(channel, side) - worn, 0.0F);
}

// How far a cell lies below the average of its neighbours.
float Landscape::hollowness(int cell, const CellValues& ground) const {
  float pull = 0;
  float weights = 0;
  drainage_.for_each_neighbour(cell, [&](int neighbour, float metres) {
    pull += (ground[neighbour] - ground[cell]) / metres;
    weights += 1 / metres;
  });
  return pull / weights;
}

// Soil creep rubs out the rills that are only a cell wide, and mostly spares rivers and ridges.
void Landscape::soften() {
  constexpr float kRillCells = 50;
  const CellValues before = height_;
  for (const int cell : drainage_.order) {
    const float hollow = hollowness(cell, before);
    height_[cell] +=
        (hollow > 0 ? 0.7F : 0.15F) * hollow / (1 + drainage_.area[cell] / (kRillCells * drainage_.cell_area()));
  }
}

// The older gravel dams valleys, which silt up into plains. The younger spreads over those in fans.
void Landscape::deposit(float amount) {
  spread_gravel(amount * kOldGravel, kOldFanGrade);
  silt_up(0);
  spread_gravel(amount * kYoungGravel, kYoungFanGrade);
  silt_up(kBedDepth * std::sqrt(drainage_.cell_area()));
  bank_up();
  bank_up();
  open_channels();
  join_corners();
}

void Landscape::spread_gravel(float share_of_wear, float fan_grade) {
  CellValues load(height_.size());
  for (const int cell : drainage_.order) load[cell] = share_of_wear * std::max(uneroded_[cell] - bedrock_[cell], 0.0F);
  build_fans(grid_, drainage_, std::move(load), fan_grade, height_, rules_.checkpoint);
}

// Fills each hollow until it is no more than `depth` below its outlet.
void Landscape::silt_up(float depth) {
  drainage_.flood(height_);
  CellValues water = height_;
  for (const int cell : drainage_.order) {
    if (drainage_.receiver[cell] == Drainage::kOffMap) continue;
    water[cell] =
        std::max(water[cell], drainage_.level_below(cell, water) + kLeastGrade / 4 * drainage_.distance[cell]);
    height_[cell] = std::max(height_[cell], water[cell] - depth);
  }
}

// Sediment banks up against the slopes around it.
void Landscape::bank_up() {
  const CellValues before = height_;
  for (const int cell : drainage_.order) {
    bool covered = before[cell] > bedrock_[cell];
    drainage_.for_each_neighbour(cell,
                                 [&](int neighbour, float) { covered |= before[neighbour] > bedrock_[neighbour]; });
    if (covered) height_[cell] = std::max(before[cell] + 0.8F * hollowness(cell, before), bedrock_[cell]);
  }
}

// Rivers wind over the plains, around the fans, in beds that fall all the way to an outlet.
void Landscape::open_channels() {
  const float side = std::sqrt(drainage_.cell_area());
  CellValues uneven = height_;
  for (const int cell : drainage_.order) uneven[cell] += kPlainRoughness * side * random_share(cell, ~rules_.seed);
  drainage_.flood(uneven);
  const auto map_area = static_cast<float>(grid_.extent.x * grid_.extent.y);
  for (const int cell : drainage_.order) {
    const float depth = kBedDepth * side * std::min(std::sqrt(drainage_.area[cell] / map_area) * 4, 1.0F);
    height_[cell] -= std::min(depth, std::max(height_[cell] - bedrock_[cell], 0.0F));
  }
  for (const int cell : std::views::reverse(drainage_.order)) {
    const int below = drainage_.receiver[cell];
    if (below < 0 || drainage_.receiver[below] == Drainage::kSea) continue;
    height_[below] = std::min(height_[below], height_[cell] - kLeastGrade / 20 * drainage_.distance[cell]);
  }
}

// A river that steps from corner to corner would turn into a string of beads on a finer grid, so it also takes the
// lower of the two cells that it passes between.
void Landscape::join_corners() {
  constexpr float kRiverCells = 100;
  const int width = grid_.size.width;
  const CellValues area = drainage_.area;
  for (const int cell : drainage_.order) {
    const int below = drainage_.receiver[cell];
    if (below < 0 || below % width == cell % width || below / width == cell / width) continue;
    const int across = cell / width * width + below % width;
    const int down = below / width * width + cell % width;
    const int passed = height_[across] < height_[down] ? across : down;
    drainage_.area[passed] = std::max(drainage_.area[passed], area[cell] / 2);
    if (area[cell] < kRiverCells * drainage_.cell_area()) continue;
    height_[passed] = std::min(height_[passed], (height_[cell] + drainage_.level_below(cell, height_)) / 2);
  }
}

}  // namespace kiln
