#include "shaders/terrain/support/landform.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "sea_level", .fallback = "0", .unit = "m", .help = "The height of the water."},
    {.name = "retreat",
     .fallback = "110",
     .range = {0, 1e5},
     .unit = "m",
     .help = "How far waves have cut into headlands. The higher the land there, the higher its cliffs."},
    {.name = "beach", .fallback = "60", .range = {0, 1e5}, .unit = "m", .help = "The width of the beaches in bays."},
    {.name = "angle", .fallback = "72", .range = {20, 88}, .unit = "degrees", .help = "The slope of the cliffs."},
    kNodeSeedParameter,
    kMaskParameter,
});

// The channels of the last pass, which are also the node's results.
enum Channel : uint8_t { kHeight, kBeach, kCliff };
// The channels of the coarse pass: metres inland, and the share of the surroundings that is sea.
enum Shore : uint8_t { kInland, kExposure };

// The shore is looked for this many cells away, by jump flooding (Rong and Tan 2006).
constexpr int kReach = 30;
constexpr std::array kJumps{16, 8, 4, 2, 1, 1};
constexpr int kHalo = 33;

float reach_in_metres(const Value& parameters) {
  return std::max(2.4F * (parameters["retreat"].number() + parameters["beach"].number()), 0.1F);
}

StoredField plan(NodePlanner& node) {
  const Size size = node.grid().size;
  const Size coarse = node.grid().coarsened(reach_in_metres(node.parameters()) / (kReach - 2));
  const int input = node.input("input", size);
  const int shore = node.add(
      {.size = coarse, .inputs = {{node.resample({input}, coarse).stage, Reach::halo(kHalo)}}, .cell_cost = 20});
  return {node.add({.size = size, .inputs = {{input}, {node.resample({shore, 0, 2}, size).stage}}, .cell_cost = 12}),
          node.result()};
}

// Metres east and south from each cell of the tile to the nearest point of the waterline.
Image find_waterline(const PassCall& call, float sea_level) {
  constexpr float kFar = 1e12F;
  const glm::vec2 spacing(call.grid.spacing());
  int left = kHalo - 1;
  Image nearest(call.tile.grown(left, left), 2);
  Image next = nearest;
  const auto keep_nearer = [](Vec2& best, const Vec2& other, Mask valid) {
    const Mask nearer = valid & (fma(other.x, other.x, square(other.y)) < fma(best.x, best.x, square(best.y)));
    best = {select(nearer, other.x, best.x), select(nearer, other.y, best.y)};
  };
  const auto find_each = [&](const auto& consider) {
    for_each_vector(call.tile.grown(left, left), [&](int x, int y) {
      Vec2 best{kFar, kFar};
      for (int k = 0; k < kNeighbourCount; ++k) consider(best, x, y, glm::ivec2(kNeighbourX[k], kNeighbourY[k]));
      best.x.store(next.cell(0, x, y));
      best.y.store(next.cell(1, x, y));
    });
    std::swap(nearest, next);
  };
  find_each([&, ground = PlaneReader(call.inputs[0])](Vec2& best, int x, int y, glm::ivec2 step) {
    const Float own = ground(x, y) - sea_level;
    const Float other = ground(x + step.x, y + step.y) - sea_level;
    const Float share = own / (own - other);
    const glm::vec2 metres = glm::vec2(step) * spacing;
    keep_nearer(best, {share * metres.x, share * metres.y}, (own > 0.0F) ^ (other > 0.0F));
  });
  for (const int jump : kJumps) {
    left -= jump;
    find_each([&, east = PlaneReader(nearest, 0), south = PlaneReader(nearest, 1)](Vec2& best, int x, int y,
                                                                                   glm::ivec2 step) {
      const glm::ivec2 cell = glm::ivec2(x, y) + step * jump;
      const glm::vec2 metres = glm::vec2(step * jump) * spacing;
      keep_nearer(best, {east(x, y), south(x, y)}, Mask::every(true));
      keep_nearer(best, {east(cell.x, cell.y) + metres.x, south(cell.x, cell.y) + metres.y}, Mask::every(true));
    });
  }
  return nearest;
}

Image survey_shore(const PassCall& call) {
  const float sea_level = call.parameters["sea_level"].number();
  const float reach = reach_in_metres(call.parameters);
  const PlaneReader ground(call.inputs[0]);
  const Image nearest = find_waterline(call, sea_level);
  Image shore(call.tile, 2);
  fill_plane(shore, kInland, call.tile,
             [&, east = PlaneReader(nearest, 0), south = PlaneReader(nearest, 1)](int x, int y) {
               const Float distance = min(length({east(x, y), south(x, y)}), reach);
               return select(ground(x, y) > sea_level, distance, -distance);
             });
  const auto average = [&](double spacing, const auto& value) {
    const int cells = static_cast<int>(std::clamp<double>(reach / spacing, 1, kReach));
    Float sum = 0.0F;
    for (int i = 1 - cells; i < cells; ++i) sum = fma(value(i), static_cast<float>(cells - std::abs(i)), sum);
    return sum / static_cast<float>(cells * cells);
  };
  Image rows(call.tile.grown(0, kReach), 1);
  fill_plane(rows, 0, rows.rect(), [&](int x, int y) {
    return average(call.grid.spacing().x,
                   [&](int i) { return select(ground(x + i, y) > sea_level, Float(0.0F), 1.0F); });
  });
  fill_plane(shore, kExposure, call.tile, [&, sea = PlaneReader(rows)](int x, int y) {
    return average(call.grid.spacing().y, [&](int i) { return sea(x, y + i); });
  });
  return shore;
}

class Coast {
 public:
  explicit Coast(const PassCall& call)
      : sea_level_(call.parameters["sea_level"].number()),
        retreat_(call.parameters["retreat"].number()),
        beach_(call.parameters["beach"].number()),
        grade_(grade_of(call.parameters["angle"].number())),
        reach_(reach_in_metres(call.parameters)),
        hardness_(reach_ * 1.2, 2, call.seed, 0.5F, call.grid.origin),
        crags_(reach_ / 3, 6, call.seed + 1, 0.55F, call.grid.origin) {}

  // Returns the node's results.
  std::array<Float, 3> operator()(const Vec2& place, Float ground, Float inland, Float exposure) const {
    constexpr float kBeachGrade = 0.045F;
    const Float near = smoothstep(reach_, 0.7F * reach_, abs(inland));
    if (!any(near > 0.0F)) return {ground, 0.0F, 0.0F};
    // A straight shore has this much sea around it. Headlands have more, and bays less.
    const Float straight = square(saturate(1.0F - abs(inland) / reach_)) * 0.5F;
    const Float openness = exposure - select(inland > 0.0F, straight, 1.0F - straight);
    const Float soft = hardness_(place.x, place.y);
    const Float headland = smoothstep(-0.15F, -0.02F, fma(soft, 0.2F, openness));
    const Float waterline = retreat_ * headland * fma(soft, 0.6F, 0.8F) - beach_ * 0.6F * (1.0F - headland);
    const Float width = beach_ * fma(headland, -1.25F, 1.0F);
    const Float ashore = inland - waterline;
    const Float sand = ashore * kBeachGrade - square(min(ashore, 0.0F)) * (0.25F / reach_);

    const Float behind = fma(crags_(place.x, place.y), 1.1F * retreat_ * headland, ashore - width);
    const Float scree = smooth_max(behind, 0.0F, reach_ / 25);
    const Float rock =
        ashore * kBeachGrade +
        fma(scree, 0.35F, max(behind - reach_ / 50, 0.0F) * (grade_ - 0.35F) * fma(headland, 0.85F, 0.15F));
    const Float height = ground - sea_level_;
    // Sand fills the shallows, but cannot raise a deep sea bed to the surface.
    const Float filled = smooth_max(height, min(sand, beach_ * kBeachGrade) - headland * (reach_ / 100), reach_ / 400);
    const Float shaped = min(mix(height, filled, smoothstep(-0.2F * reach_, -0.05F * reach_, height)), rock);
    const Float change = (shaped - height) * near;
    const Float beach =
        smoothstep(0.003F * reach_ + 0.5F, 0.001F * reach_, abs(shaped - min(sand, beach_ * kBeachGrade)));
    const Float cliff = smoothstep(0.0F, reach_ / 50, behind) * smoothstep(0.0F, reach_ / 200, -change);
    const Mask reached = near > 0.0F;
    return {
        select(reached, ground + change, ground),
        select(reached, beach * near * smoothstep(1.0F, 0.7F, headland) * smoothstep(beach_ + 1, 0.0F, ashore - width),
               0.0F),
        select(reached, cliff, 0.0F)};
  }

 private:
  float sea_level_;
  float retreat_;
  float beach_;
  float grade_;
  float reach_;
  PointNoise hardness_;
  PointNoise crags_;
};

Image run(const PassCall& call) {
  if (call.inputs.size() == 1) return survey_shore(call);
  const glm::vec2 spacing(call.grid.spacing());
  const Coast coast(call);
  Image result(call.tile, kCliff + 1);
  for_each_vector(call.tile, [&, ground = PlaneReader(call.inputs[0]), inland = PlaneReader(call.inputs[1], kInland),
                              exposure = PlaneReader(call.inputs[1], kExposure)](int x, int y) {
    const Vec2 place{to_float(Int::lane_index() + x) * spacing.x, static_cast<float>(y) * spacing.y};
    const std::array<Float, 3> values = coast(place, ground(x, y), inland(x, y), exposure(x, y));
    for (int channel = 0; channel <= kCliff; ++channel) values[channel].store(result.cell(channel, x, y));
  });
  return result;
}

}  // namespace

extern constexpr NodeType coast_node{
    .declaration = {"coast",
                    "Cuts headlands back into cliffs, and lays beaches in bays. NAME.beach is 1 on the sand, above and "
                    "below the water, and NAME.cliff on the cliffs.",
                    kParameters},
    .plan = plan,
    .run = run,
    .extra_results = "beach cliff",
};

}  // namespace kiln::KILN_ISA
