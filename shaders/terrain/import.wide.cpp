#include "shaders/terrain/support/crop_area.h"
#include "shaders/terrain/support/gullies.h"
#include "shaders/terrain/support/landform.h"
#include "shaders/terrain/support/resampler.h"
#include "shaders/terrain/support/stencil.h"
#include "shaders/terrain/support/voids.h"
#include "shaders/terrain_node.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    {.name = "file",
     .type = Type::kFile,
     .count = Count::kList,
     .required = true,
     .help = "Heights or a mask: a GeoTIFF, VRT, .hgt, .asc, .xyz, .bil, PNG, EXR, .r16, .r32 or similar file. "
             "Georeferenced files in a list are joined, and the later wins where they overlap. A name may be a pattern "
             "with * and ?."},
    kCropParameter,
    {.name = "detail",
     .range = {0, 1},
     .help =
         "Invents gullies and crags between the samples, where the map is finer than the file. 0.5 suits most ground."},
    {.name = "range",
     .type = Type::kVector2,
     .unit = "m",
     .help = "The heights of black and white in a picture or a raw file, or of 0 and 1 in one of floats. "
             "A mask's is [0, 1]."},
    {.name = "height_unit",
     .type = Type::kChoice,
     .choices = "metres feet us_feet inches millimetres centimetres decimetres kilometres",
     .help = "The unit of the heights, in place of what the file says."},
    {.name = "channel",
     .type = Type::kInteger,
     .range = {1, 65535},
     .choices = "red green blue alpha",
     .help = "Reads this channel or band alone. Without it, the picture must be grey, and its alpha applies."},
    {.name = "encoding",
     .type = Type::kChoice,
     .choices = "terrain_rgb terrarium",
     .help = "How a map tile packs heights into red, green and blue. Terrain-RGB of land is recognised without it."},
    {.name = "size", .type = Type::kSize, .range = {2, 65537}, .help = "The samples in a raw file that is not square."},
    {.name = "bits",
     .type = Type::kChoice,
     .choices = "8 16 32",
     .help = "The size of a raw file's samples; those of 32 bits are floats. A .raw has 16 by default."},
    {.name = "byte_order",
     .type = Type::kChoice,
     .choices = "little big",
     .help = "Of a raw file: little is also called Windows, and big Mac. By default it is little, and a file that "
             "seems not to be is refused."},
    {.name = "south_first",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "The file starts with its southern row, as Unity's do."},
    {.name = "stretch",
     .type = Type::kBoolean,
     .fallback = "false",
     .help = "Stretches a georeferenced file over the whole map, instead of laying it in its place among the others."},
    {.name = "units",
     .type = Type::kChoice,
     .choices = "metres feet degrees",
     .help = "The unit of the cell size, in a file that has no coordinate system."},
    {.name = "nodata", .help = "The stored value that marks a gap, in place of what the file says or Kiln finds."},
});

constexpr int kDetailHalo = kGullySteps + kWeatheringReach;

// Doubles the resolution as erode's finer levels do, until it is near the map's.
int plan_detail(NodePlanner& node, int stage) {
  constexpr int kLargestSide = 65537;
  for (int level = 1; node.size_of(stage).area() * 3 < node.grid().size.area() * 2; ++level) {
    const Size coarser = node.size_of(stage);
    const Size size{2 * coarser.width - 1, 2 * coarser.height - 1};
    if (std::max(size.width, size.height) > kLargestSide) break;
    stage = node.add({.size = size,
                      .inputs = {{stage, resampling_reach(coarser, size, (kDetailHalo + kWanderReach) / 2 + 1)}},
                      .details = Value::object({{"level", level}, {"coarser", pair_of(coarser)}}),
                      .cell_cost = 50});
  }
  return stage;
}

StoredField plan(NodePlanner& node) {
  const int grid = node.imported();
  const StoredField filled{node.import_has_voids() ? plan_void_filling(node, grid) : grid};
  const Size size = node.grid().size;
  if (node.parameters().has("detail") && node.parameters()["detail"].number() > 0) {
    if (const int fine = plan_detail(node, filled.stage); fine != filled.stage) return node.resample({fine}, size);
  }
  // A much coarser grid cannot hold a gorge, and filling the basin behind one would change far more than its dam does.
  const bool keeps_valleys = size.area() * 2 > node.size_of(grid).area() && !is_mask_import(node.parameters());
  return keeps_valleys ? node.resample_heights(filled, size) : node.resample(filled, size);
}

Image add_detail(const PassCall& call) {
  const auto level = static_cast<uint32_t>(call.details["level"].integer());
  const uint32_t seed = level * 0x7feb352dU;
  // Each level adds to the slopes of those before it.
  const float strength = call.parameters["detail"].number() * 4 / static_cast<float>(3 + level);
  Image smooth(call.tile.grown(kDetailHalo + kWanderReach, kDetailHalo + kWanderReach), 1);
  GridResampler(size_of_pair(call.details["coarser"]), call.grid.size, smooth.rect())
      .apply(call.inputs[0], 0, smooth, 0);
  Image ground = weather(smooth, ~seed);
  const PlaneReader surveyed(smooth);
  // Ribs give the streams somewhere to start. On a smooth slope they would run side by side, along the grid.
  const glm::vec2 cell(call.grid.spacing());
  const float side = std::sqrt(cell.x * cell.y);
  const GullyPattern ribs(7 * side, 1, seed);
  fill_plane(ground, 0, ground.rect(), [&, rough = PlaneReader(ground)](int x, int y) {
    constexpr int kStep = kWeatheringReach;
    const Int column = Int::lane_index() + x;
    const Vec2 slope{(surveyed(x + kStep, y) - surveyed(x - kStep, y)) / (2 * kStep * cell.x),
                     (surveyed(x, y + kStep) - surveyed(x, y - kStep)) / (2 * kStep * cell.y)};
    const Float rib = ribs({to_float(column) * cell.x, static_cast<float>(y) * cell.y}, slope);
    const Float relief = min(length(slope), 0.8F) * side * fma(smooth_random(column, y, 4, ~seed), 1.2F, 0.4F);
    return fma(rib * relief, 1.1F * strength, mix(surveyed(x, y), rough(x, y), 4 * strength));
  });
  Image softness(ground.rect(), 1);
  fill_plane(softness, 0, ground.rect(), [=](int x, int y) {
    return fma(square(smooth_random(Int::lane_index() + x, y, 4, seed)), 0.2F, 0.05F) * strength;
  });
  // Only what is added is bent, so that the survey's own shapes stay in their places.
  const Image cut = cut_gullies(ground, softness, call.grid, seed);
  Image change(call.tile.grown(kWanderReach, kWanderReach), 1);
  fill_plane(change, 0, change.rect(),
             [=, height = PlaneReader(cut, kGullyHeight)](int x, int y) { return height(x, y) - surveyed(x, y); });
  Image result = wander(change, seed);
  fill_plane(result, 0, call.tile,
             [=, bent = PlaneReader(result)](int x, int y) { return surveyed(x, y) + bent(x, y); });
  return result;
}

Image run(const PassCall& call) { return call.details.has("level") ? add_detail(call) : run_void_filling(call); }

}  // namespace

extern constexpr NodeType import_node{
    .declaration = {"import", "Heights from a file, with gaps filled.", kParameters},
    .plan = plan,
    .run = run,
};

}  // namespace kiln::KILN_ISA
