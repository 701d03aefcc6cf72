#include "shaders/terrain/support/angles.h"
#include "shaders/terrain/support/draft.h"
#include "shaders/terrain/support/gullies.h"
#include "shaders/terrain/support/landscape.h"
#include "shaders/terrain/support/resampler.h"
#include "shaders/terrain/support/stencil.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "strength",
     .type = Type::kNumberOrNode,
     .fallback = "0.5",
     .range = {0, 10},
     .help = "How deep rivers cut. A node here makes hard and soft rock."},
    {.name = "angle", .fallback = "42", .range = {5, 89}, .unit = "degrees", .help = "The steepest side of a valley."},
    {.name = "deposition",
     .fallback = "0.5",
     .range = {0, 1},
     .help = "How much gravel settles in fans and valley floors."},
    {.name = "gullies", .fallback = "0.5", .range = {0, 1}, .help = "How deep the finest streams cut."},
    {.name = "keep",
     .type = Type::kNumberOrNode,
     .range = {0, 1},
     .help = "At 1 the input's summits, ridges and hollows stay, and only valleys are cut. A node here says where."},
    {.name = "sea_level", .unit = "m", .help = "Rivers end at this height. Without it they run off the map's edge."},
    {.name = "resolution",
     .type = Type::kInteger,
     .fallback = "513",
     .range = {17, 2049},
     .help = "Samples along the longer side of the grid on which rivers are laid out. Fewer give broader valleys."},
    kNodeSeedParameter,
    kMaskParameter,
});

// The channels of a level, which are also the node's results.
enum Channel : uint8_t { kHeight, kFlow, kSediment, kWear };
// The inputs of a level. The first level has no coarser one, and only whole levels have a strength. That and
// then any "keep" come last.
enum Input : uint8_t { kUneroded, kCoarser, kCoarserUneroded };

// Erosion runs on its own grids, each twice as fine as the last, whatever the size of the bake. That is why a preview
// has the same rivers. Level 0 has the node's "resolution"; it and those before it are solved whole.
constexpr int kFirstLevel = -2;

constexpr int kFineHalo = kGullySteps + kWeatheringReach;

Size level_size(const Value& parameters, const MapGrid& grid, int level) {
  const double cells =
      static_cast<double>(parameters["resolution"].integer() - 1) / std::max(grid.extent.x, grid.extent.y);
  const auto samples = [&](double metres) {
    return std::max(static_cast<int>(std::round(std::ldexp(metres * cells, std::min(level, 0)))), 1) *
               (1 << std::max(level, 0)) +
           1;
  };
  return {samples(grid.extent.x), samples(grid.extent.y)};
}

int plan_level(NodePlanner& node, int level) {
  const Size size = level_size(node.parameters(), node.grid(), level);
  const int halo = level > 0 ? kFineHalo : 0;
  NodePass pass{.size = size,
                .inputs = {{node.input("input", size), Reach::halo(halo)}},
                .details = Value::object({{"level", level}}),
                .cell_cost = level > 0 ? 60.0 : 2000.0,
                .whole = level <= 0};
  if (level > kFirstLevel) {
    const Size coarser = level_size(node.parameters(), node.grid(), level - 1);
    pass.inputs.push_back(
        {plan_level(node, level - 1), resampling_reach(coarser, size, (halo + kWanderReach) / 2 + 1)});
    pass.inputs.push_back({node.input("input", coarser), pass.inputs.back().reach});
  }
  if (pass.whole) pass.inputs.push_back({node.input("strength", size)});
  if (node.parameters().has("keep")) pass.inputs.push_back({node.input("keep", size), Reach::halo(halo)});
  return node.add(pass);
}

StoredField plan(NodePlanner& node) {
  const Size wanted = node.grid().size;
  // A level that is a little too coarse is stretched, since the next would take four times as long. Cells that are far
  // from square get the detail of their area.
  int level = 0;
  while (level_size(node.parameters(), node.grid(), level).area() * 3 < wanted.area() * 2) ++level;
  const int solved = plan_level(node, node.parameters().has(kDraftKey) ? kFirstLevel : level);
  const StoredField result = node.resample({solved, node.result()}, wanted);
  if (node.result() != kHeight && node.result() != kSediment) return result;

  // Finer levels and resampling leave pools along the rivers, which silt up.
  const StoredField pooled = node.resample({solved, kHeight}, wanted);
  StoredField drained = node.fill_depressions(pooled, node.parameters()["sea_level"]);
  if (node.parameters().has("keep")) {
    drained = {node.add({.size = wanted,
                         .inputs = {{node.input("input", wanted)}, {drained.stage}, {node.input("keep", wanted)}},
                         .details = Value::object({{"hollows", true}})})};
  }
  if (node.result() == kHeight) return drained;
  return {node.add({.size = wanted,
                    .inputs = {{result.stage}, {pooled.stage}, {drained.stage}},
                    .details = Value::object({{"sediment", result.channel}})})};
}

uint32_t seed_of(const PassCall& call, int level) { return call.seed + static_cast<uint32_t>(level) * 0x7feb352dU; }

float sea_level_of(const PassCall& call) {
  return call.parameters.has("sea_level") ? call.parameters["sea_level"].number() : -kInfinity;
}

// The coarser level's height, flow and sediment on this grid. Bare rock regains some of the input's detail that only
// this grid can hold, and a little noise for new streams to start from.
Image inherit(const PassCall& call, int level) {
  constexpr float kDetailKept = 0.4F;
  constexpr float kNoiseInCells = 0.04F;
  const Rect region = call.inputs[kUneroded].rect();
  const Size coarser = level_size(call.parameters, call.grid, level - 1);
  Image straight(region.grown(kWanderReach, kWanderReach), kWear);
  const GridResampler resampler(coarser, call.grid.size, straight.rect());
  for (const Channel channel : {kHeight, kFlow, kSediment})
    resampler.apply(call.inputs[kCoarser], channel, straight, channel);
  const uint32_t seed = seed_of(call, level);
  Image inherited = wander(straight, seed);

  resampler.apply(call.inputs[kCoarserUneroded], 0, straight, 0);
  const float noise = kNoiseInCells * static_cast<float>(call.grid.finest_spacing());
  fill_plane(inherited, kHeight, region,
             [=, keeps = call.parameters.has("keep"), keep = PlaneReader(call.inputs.back()),
              height = PlaneReader(inherited, kHeight), sediment = PlaneReader(inherited, kSediment),
              uneroded = PlaneReader(call.inputs[kUneroded]), coarse = PlaneReader(straight)](int x, int y) {
               const Float kept = keeps ? mix(kDetailKept, 1.0F, saturate(keep(x, y))) : kDetailKept;
               const Float detail = fma(cell_random(Int::lane_index() + x, y, ~seed) - 0.5F, noise,
                                        (uneroded(x, y) - coarse(x, y)) * kept);
               return fma(1.0F - 0.9F * saturate(sediment(x, y)), detail, height(x, y));
             });
  return inherited;
}

// 0 where a cell drains only itself and 1 where the whole map drains through it, by the logarithm of the area. It is
// taken for each metre of width, so that a slope has the same flow on every level.
Float flow_of(Float drained_area, const PassCall& call) {
  const glm::vec2 extent(call.grid.extent);
  const auto cell = static_cast<float>(call.grid.finest_spacing());
  const float coarse = std::max(extent.x, extent.y) / static_cast<float>(call.parameters["resolution"].integer() - 1);
  return saturate(log(max(drained_area / (cell * coarse), 1.0F)) /
                  log(Float(std::max(extent.x * extent.y / (coarse * coarse), 2.0F))));
}

void add_wear(const PassCall& call, Image& result) {
  fill_plane(result, kWear, call.tile,
             [uneroded = PlaneReader(call.inputs[kUneroded]), height = PlaneReader(result, kHeight),
              sediment = PlaneReader(result, kSediment)](int x, int y) {
               return max(uneroded(x, y) - height(x, y) + sediment(x, y), 0.0F);
             });
}

Image solve_whole(const PassCall& call, int level) {
  const CellValues uneroded = values_of(call.inputs[kUneroded]);
  const Landscape::Rules rules{sea_level_of(call), grade_of(call.parameters["angle"].number()), call.seed,
                               call.checkpoint};
  const bool keeps = call.parameters.has("keep");
  Landscape land(call.grid, rules, uneroded, values_of(call.inputs[call.inputs.size() - (keeps ? 2 : 1)]),
                 keeps ? values_of(call.inputs.back()) : CellValues(),
                 level == kFirstLevel ? uneroded : values_of(inherit(call, level)));
  land.carve(level < 0 ? 60 : 24);
  if (level == 0) land.deposit(call.parameters["deposition"].number());

  Image result(call.tile, kWear + 1);
  for (int y = 0, cell = 0; y < call.tile.height; ++y) {
    for (int x = 0; x < call.tile.width; ++x, ++cell) {
      result.at(kHeight, x, y) = land.height()[cell];
      result.at(kFlow, x, y) = land.drained_area()[cell];
      result.at(kSediment, x, y) = std::max(land.height()[cell] - std::min(land.bedrock()[cell], uneroded[cell]), 0.0F);
    }
  }
  fill_plane(result, kFlow, call.tile,
             [&, area = PlaneReader(result, kFlow)](int x, int y) { return flow_of(area(x, y), call); });
  add_wear(call, result);
  return result;
}

Image refine(const PassCall& call, int level) {
  const Image inherited = inherit(call, level);
  const uint32_t seed = seed_of(call, level);
  const Image ground = weather(inherited, seed + 0x846ca68bU);
  // Gullies are shallower on each level, and in sediment. They come in patches, as on real slopes.
  float depth = 0.17F * call.parameters["gullies"].number();
  for (int finer = 1; finer < level; ++finer) depth *= 0.9F;
  Image softness(ground.rect(), 1);
  fill_plane(softness, 0, ground.rect(),
             [=, sea_level = sea_level_of(call), sediment = PlaneReader(inherited, kSediment),
              height = PlaneReader(ground)](int x, int y) {
               const Float patch = fma(smooth_random(Int::lane_index() + x, y, 5, seed), 1.8F, 0.1F);
               return select(height(x, y) > sea_level, (1.0F - 0.7F * saturate(sediment(x, y))) * depth * patch, 0.0F);
             });
  const Image cut = cut_gullies(ground, softness, call.grid, seed);

  Image result(call.tile, kWear + 1);
  result.paste(inherited);
  fill_plane(result, kHeight, call.tile, PlaneReader(cut, kGullyHeight));
  fill_plane(result, kFlow, call.tile,
             [&, rivers = PlaneReader(inherited, kFlow), area = PlaneReader(cut, kGullyArea)](int x, int y) {
               return max(rivers(x, y), flow_of(area(x, y), call));
             });
  add_wear(call, result);
  return result;
}

// The inputs are the sediment, and the ground before and after its pools were filled.
Image add_silt(const PassCall& call) {
  Image result(call.tile, 1);
  fill_plane(result, 0, call.tile,
             [sediment = PlaneReader(call.inputs[0], static_cast<int>(call.details["sediment"].integer())),
              before = PlaneReader(call.inputs[1]), after = PlaneReader(call.inputs[2])](int x, int y) {
               const Float depth = sediment(x, y) + (after(x, y) - before(x, y));
               // Hollows that are kept lose theirs again.
               return select(after(x, y) < before(x, y), max(depth, 0.0F), depth);
             });
  return result;
}

// Empties the hollows that erosion has filled. The inputs are the ground before and after it, and "keep".
Image restore_hollows(const PassCall& call) {
  Image result(call.tile, 1);
  fill_plane(
      result, 0, call.tile,
      [before = PlaneReader(call.inputs[0]), after = PlaneReader(call.inputs[1]), keep = PlaneReader(call.inputs[2])](
          int x, int y) { return mix(after(x, y), min(after(x, y), before(x, y)), saturate(keep(x, y))); });
  return result;
}

Image run(const PassCall& call) {
  if (call.details.has("hollows")) return restore_hollows(call);
  if (call.details.has("sediment")) return add_silt(call);
  const auto level = static_cast<int>(call.details["level"].integer());
  return level <= 0 ? solve_whole(call, level) : refine(call, level);
}

}  // namespace

extern constexpr NodeType erode_node{
    .declaration = {"erode",
                    "River erosion: cuts branching valleys and lays down fans and plains. NAME.flow is 0 on ridges and "
                    "near 1 in the largest river; NAME.wear and NAME.sediment are depths in metres.",
                    kParameters},
    .plan = plan,
    .run = run,
    .extra_results = "flow sediment wear",
};

}  // namespace kiln::KILN_ISA
