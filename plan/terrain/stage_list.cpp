#include "plan/terrain/stage_list.h"

#include "core/error.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/depressions.h"

namespace kiln {
namespace {

constexpr size_t kMaxStages = 4000;
constexpr int kUsualTileSide = 512;

constexpr int kRangeSide = 64;

std::string identity_of(const Stage& stage) {
  std::string text = fmt::format("{} {} {} {}", stage.kernel, stage.tiling.grid.width, stage.tiling.grid.height,
                                 stage.parameters.dump());
  for (const StageInput& input : stage.inputs) text += fmt::format(" {}", input.stage);
  for (const Hash& tile : stage.given_tiles) text += tile.bytes();
  return text;
}

// Shrinking a long way at once would make each task read a great many tiles.
Size step_towards(Size from, Size to) {
  constexpr int kLargestRatio = 8;
  const auto step = [](int source, int target) { return std::max(target, ceil_divide(source - 1, kLargestRatio) + 1); };
  return {step(from.width, to.width), step(from.height, to.height)};
}

}  // namespace

int StageList::add(Stage stage) {
  const Hash identity = Hash::of(identity_of(stage));
  if (const auto found = known_.find(identity); found != known_.end()) return found->second;
  if (known_.size() == kMaxStages)
    throw InputError("the terrain needs more than {} stages; simplify its graph", kMaxStages);
  if (stage.tiling.tile == Size{}) stage.tiling.tile = choose_tile(stage);
  return known_[identity] = plan_.add(std::move(stage));
}

Size StageList::choose_tile(const Stage& stage) const {
  const int side = options_.tile > 0 ? options_.tile : kUsualTileSide;
  Size tile{side, side};
  for (const StageInput& input : stage.inputs) {
    if (input.reach.whole) continue;
    Reach scale = input.reach;
    scale.halo_x = scale.halo_y = 0;
    const Rect read = scale.region(Rect::of(tile), size_of(input.stage));
    // A stage that shrinks its input gets smaller tiles, so that what each reads stays in the cache.
    const auto fit = [&](int own, int cells) {
      const int largest = std::max(side, kUsualTileSide);
      return cells > 3 * largest / 2 ? std::max(static_cast<int>(int64_t{own} * largest / cells), 1) : own;
    };
    tile = {fit(tile.width, read.width), fit(tile.height, read.height)};
  }
  return tile;
}

int StageList::add_import(const ImportedGrid& grid, const std::string& label) {
  const auto [shortest, longest] = std::minmax(grid.size.width, grid.size.height);
  if (shortest < 2 || longest > kMaxTerrainSide) {
    throw InputError("{} has an impossible size", label);
  }
  Stage stage{.label = label, .tiling = {grid.size, {kImportTileSide, kImportTileSide}}, .given_tiles = grid.tiles};
  if (std::ssize(stage.given_tiles) != stage.tiling.count()) throw InputError("{} lacks some of its tiles", label);
  const int heights = add(std::move(stage));
  if (grid.range) imported_ranges_[heights] = *grid.range;
  return heights;
}

StoredField StageList::resample(StoredField field, Size size, const std::string& label) {
  const Size from = size_of(field.stage);
  if (from == size) return field;
  const Size next = step_towards(from, size);
  const int stage = add(
      {.kernel = std::string(kResampleKernel),
       .label = label,
       .parameters = Value::object({{"from", pair_of(from)}, {"channel", field.channel}, {"channels", field.channels}}),
       .tiling = {next},
       .inputs = {{field.stage, resampling_reach(from, next)}},
       .cell_cost = field.channels * (2.0 + static_cast<double>(from.area()) / static_cast<double>(next.area()))});
  return resample({stage, 0, field.channels}, size, label);
}

// Any filter dams a valley that is narrow, or runs across the grid's axes.
StoredField StageList::resample_heights(StoredField heights, Size size, const std::string& label) {
  const Size from = size_of(heights.stage);
  if (from == size) return heights;
  const Size next = step_towards(from, size);
  const Reach reach = resampling_reach(from, next);
  const int sinks = add({.kernel = std::string(kSinkKernel),
                         .label = label,
                         .parameters = Value::object({{"from", pair_of(from)}, {"channel", heights.channel}}),
                         .tiling = {next},
                         .inputs = {{heights.stage, reach}, {fill_depressions(heights, {}, label).stage, reach}}});
  return resample_heights(fill_depressions(resample(heights, next, label), {.sinks = sinks}, label), size, label);
}

int StageList::block_side(Size size) const {
  // One task holds the rims of all blocks.
  constexpr int kMostBlocksAcross = 64;
  constexpr int kLargestBlock = 2048;
  const int longest = std::max(size.width, size.height);
  return std::max(std::min({options_.tile > 0 ? options_.tile : kUsualTileSide, longest, kLargestBlock}),
                  ceil_divide(longest, kMostBlocksAcross));
}

StoredField StageList::fill_depressions(StoredField heights, const Drains& drains, const std::string& label) {
  constexpr double kCellCost = 8;
  const Size size = size_of(heights.stage);
  const int side = block_side(size);
  Stage fill{.kernel = std::string(kFillKernel),
             .label = label,
             .parameters = Value::object({{"size", pair_of(size)}, {"side", side}, {"channel", heights.channel}})
                               .with("sea_level", drains.sea_level)
                               .with("sinks", drains.sinks ? Value(true) : Value()),
             .tiling = {size, {side, side}},
             .inputs = {{heights.stage, Reach::halo(1)}},
             .cell_cost = kCellCost};
  if (drains.sinks) fill.inputs.push_back({*drains.sinks, Reach::halo(1)});
  if (std::max(size.width, size.height) - 1 <= side) return {add(std::move(fill))};

  const Size rims{ceil_divide(size.width - 1, side) * side, ceil_divide(size.height - 1, side) * kRimSides};
  Stage spill = fill;
  spill.kernel = kSpillKernel;
  spill.tiling = {rims, {side, kRimSides}};
  spill.cell_cost = kCellCost * side / kRimSides;
  for (StageInput& input : spill.inputs)
    input.reach = {.halo_x = 1, .halo_y = 1, .multiply_y = side, .divide_y = kRimSides};
  const int levels = add({.kernel = std::string(kLevelKernel),
                          .label = label,
                          .parameters = fill.parameters,
                          .tiling = {rims, rims},
                          .inputs = {{add(std::move(spill))}},
                          .cell_cost = 50});
  // The halo makes up for a tile that the map's edge cuts short.
  fill.inputs.push_back({levels, {.halo_x = side, .halo_y = kRimSides, .multiply_y = kRimSides, .divide_y = side}});
  return {add(std::move(fill))};
}

int StageList::range(StoredField field, const std::string& label) {
  if (const auto known = imported_ranges_.find(field.stage); known != imported_ranges_.end()) {
    return add({.label = label, .tiling = {{1, 1}, {1, 1}}, .given_tiles = {known->second}});
  }
  const auto reduce = [&](int source, int side, int channel, int highest_channel) {
    const Size size = size_of(source);
    return add(
        {.kernel = std::string(kRangeKernel),
         .label = label,
         .parameters = Value::object({{"side", side}, {"channel", channel}, {"highest_channel", highest_channel}}),
         .tiling = {{ceil_divide(size.width, side), ceil_divide(size.height, side)}},
         .inputs = {{source, side == kRangeSide ? Reach{.multiply = side} : Reach::everything()}},
         .cell_cost = side == kRangeSide ? kRangeSide * kRangeSide : 1.0});
  };
  return reduce(reduce(field.stage, kRangeSide, field.channel, field.channel), kMaxTerrainSide, 0, 1);
}

}  // namespace kiln
