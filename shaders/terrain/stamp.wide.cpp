#include <glm/common.hpp>

#include "shaders/terrain/support/crop_area.h"
#include "shaders/terrain/support/landform.h"
#include "shaders/terrain/support/stencil.h"
#include "shaders/terrain/support/voids.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kGroundParameter,
    {.name = "source", .type = Type::kNode, .help = "The node to place. Its whole map is the stamp."},
    {.name = "file",
     .type = Type::kFile,
     .help = "In place of a source: a file of heights, of any kind that import reads."},
    {.name = "range", .type = Type::kVector2, .unit = "m", .help = "The heights of black and white in that file."},
    kCropParameter,
    kCenterParameter,
    {.name = "rotation", .fallback = "0", .range = {-360, 360}, .unit = "degrees", .help = "Turns it clockwise."},
    {.name = "size",
     .type = Type::kVector2,
     .range = {1e-3, 1e8},
     .unit = "m",
     .help = "Its width and length, before the scale. By default, a file's size on the ground, or else the map's."},
    {.name = "scale",
     .type = Type::kVector3,
     .fallback = "1",
     .range = {1e-4, 1e4},
     .help = "Of its width, heights and length. One number keeps its slopes."},
    {.name = "offset", .fallback = "0", .unit = "m", .help = "Is added to its heights, after the scale."},
    {.name = "blend",
     .type = Type::kChoice,
     .fallback = R"("add")",
     .choices = "add subtract max min replace",
     .help = "How it meets the ground. A file is added or subtracted from its lowest point up."},
    {.name = "falloff",
     .fallback = "0.3",
     .range = {0, 1},
     .help = "The share of the way from its edge to its centre over which it fades in."},
    {.name = "shape",
     .type = Type::kChoice,
     .fallback = R"("round")",
     .choices = "round square",
     .help = "Of its edge."},
    {.name = "amount", .type = Type::kNumberOrNode, .fallback = "1", .help = "How much of it applies, from 0 to 1."},
});

enum Result : uint8_t { kHeight, kMask };
// Only a file that is added or subtracted has a range.
enum Input : uint8_t { kGround, kAmount, kSource, kRange };

constexpr int kFilterReach = 3;
constexpr int kLargestSide = 65537;

void check(const Value& node, const CheckContext& context, const std::string& place) {
  if (node.has("source") == node.has("file")) refuse(context, place, R"(a stamp needs either a "source" or a "file")");
  for (const char* key : {"range", "crop"}) {
    if (node.has(key) && !node.has("file")) refuse(context, place_of(place, key), R"(it applies only to a "file")");
  }
}

// In metres, after the scale.
glm::dvec2 footprint(const Value& parameters, const MapGrid& grid) {
  const glm::vec3 scale = parameters["scale"].vec3();
  return (parameters.has("size") ? precise_pair(parameters["size"]) : grid.extent) * glm::dvec2(scale.x, scale.z);
}

// From the map's cells to the source's, as Reach takes it.
std::array<double, 6> transform_of(const Value& parameters, const MapGrid& grid, Size source) {
  const glm::dvec2 north(compass_direction(parameters["rotation"].number()));
  const glm::dvec2 last(source.width - 1, source.height - 1);
  const glm::dvec2 cells_per_metre = last / footprint(parameters, grid);
  const glm::dvec2 corner = -grid.extent / 2.0 - precise_pair(parameters["center"]);
  const glm::dvec2 across = glm::dvec2(-north.y, north.x) * cells_per_metre.x;
  const glm::dvec2 down = -north * cells_per_metre.y;
  const glm::dvec2 step = grid.spacing();
  return {last.x / 2 + across.x * corner.x + across.y * corner.y, across.x * step.x, across.y * step.y,
          last.y / 2 + down.x * corner.x + down.y * corner.y,     down.x * step.x,   down.y * step.y};
}

// As fine as the map where it lands, up to a limit.
Size source_size(const NodePlanner& node, Size limit) {
  const glm::dvec2 cells = glm::round(footprint(node.parameters(), node.grid()) / node.grid().finest_spacing());
  const glm::ivec2 sides(glm::clamp(cells + 1.0, glm::dvec2(2), glm::dvec2(limit.width, limit.height)));
  return {sides.x, sides.y};
}

StoredField plan(NodePlanner& node) {
  const Value& parameters = node.parameters();
  const Size size = node.grid().size;
  int source = 0;
  if (parameters.has("file")) {
    source = node.imported();
    if (node.import_has_voids()) source = plan_void_filling(node, source);
    source = node.resample({source}, source_size(node, node.size_of(source))).stage;
  } else {
    // All of an enlarged source is computed, however little of it lands on the map.
    const auto most = [](int samples) { return std::min(2 * samples - 1, kLargestSide); };
    source = node.input("source", source_size(node, {most(size.width), most(size.height)}));
  }
  Reach reach = Reach::halo(kFilterReach);
  reach.transform = transform_of(parameters, node.grid(), node.size_of(source));
  NodePass pass{.size = size,
                .inputs = {{node.input("input", size)}, {node.input("amount", size)}, {source, reach}},
                .details = Value::object({{"source", pair_of(node.size_of(source))}, {"result", node.result()}}),
                .cell_cost = 4};
  if (parameters.has("file") && (parameters["blend"] == "add" || parameters["blend"] == "subtract"))
    pass.inputs.push_back({node.range(source), Reach::everything()});
  return {node.add(pass)};
}

// A Catmull-Rom filter that never leaves the range of its four values.
KILN_INLINE Float cubic(const std::array<Float, 4>& values, Float t) {
  const auto& [a, b, c, d] = values;
  const Float bend = fma(fma(b - c, 3.0F, d - a), t, fma(a - b, 2.0F, fma(c - b, 3.0F, c - d)));
  return clamp(fma(fma(bend, t, c - a), t * 0.5F, b), min(min(a, b), min(c, d)), max(max(a, b), max(c, d)));
}

// Lanes that reach outside the image get nonsense.
KILN_INLINE Float sample_cubic(const Image& image, Float column, Float row) {
  const Rect& rect = image.rect();
  const Int index = clamp(to_int(floor(row)) - (rect.y + 1), 0, rect.height - 4) * static_cast<int>(image.stride()) +
                    clamp(to_int(floor(column)) - (rect.x + 1), 0, rect.width - 4);
  const auto line = [&](int down) {
    const float* first = image.cell(0, rect.x, rect.y + down);
    return cubic({gather(first, index), gather(first + 1, index), gather(first + 2, index), gather(first + 3, index)},
                 fract(column));
  };
  return cubic({line(0), line(1), line(2), line(3)}, fract(row));
}

// One coordinate in the source of a vector of cells. It is summed in double precision, so that it agrees with Reach.
KILN_INLINE Float source_coordinate(const double* terms, int x, int y) {
  std::array<float, kLanes> lanes{};
  const double first = terms[0] + terms[2] * y;
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = static_cast<float>(first + terms[1] * (x + lane));
  return Float::load(lanes.data());
}

using Blend = Float (*)(Float ground, Float stamp);

Blend blend_named(std::string_view name) {
  if (name == "add") return [](Float ground, Float stamp) { return ground + stamp; };
  if (name == "subtract") return [](Float ground, Float stamp) { return ground - stamp; };
  if (name == "max") return [](Float ground, Float stamp) { return max(ground, stamp); };
  if (name == "min") return [](Float ground, Float stamp) { return min(ground, stamp); };
  return [](Float /*ground*/, Float stamp) { return stamp; };
}

Image run(const PassCall& call) {
  if (!call.details.has("source")) return run_void_filling(call);
  const Size source = size_of_pair(call.details["source"]);
  const std::array<double, 6> terms = transform_of(call.parameters, call.grid, source);
  const glm::vec2 half = glm::vec2(source.width - 1, source.height - 1) / 2.0F;
  const bool wants_mask = call.details["result"].integer() == kMask;
  const bool is_round = call.parameters["shape"] == "round";
  const float falloff = call.parameters["falloff"].number();
  const float scale = call.parameters["scale"].vec3().y;
  const float offset = call.parameters["offset"].number();
  const float lowest = call.inputs.size() > kRange ? call.inputs[kRange].at(0, 0, 0) : 0;
  const Blend blend = blend_named(call.parameters["blend"].text());
  // Rounding must not drop the samples on a hard edge.
  const auto fade = [&](Float out) {
    return falloff > 1e-4F ? smoothstep(1.0F, 1 - falloff, out) : select(out <= 1.00001F, Float(1.0F), 0.0F);
  };
  Image result(call.tile, 1);
  fill_plane(result, 0, call.tile,
             [&, ground = PlaneReader(call.inputs[kGround]), amount = PlaneReader(call.inputs[kAmount])](int x, int y) {
               const Float column = clamp(source_coordinate(terms.data(), x, y), -half.x, 3 * half.x);
               const Float row = clamp(source_coordinate(terms.data() + 3, x, y), -half.y, 3 * half.y);
               const Vec2 out{abs(column / half.x - 1.0F), abs(row / half.y - 1.0F)};
               const Float weight = (is_round ? fade(length(out)) : fade(out.x) * fade(out.y)) * saturate(amount(x, y));
               if (wants_mask) return weight;
               if (!any(weight > 0.0F)) return ground(x, y);
               const Float stamp = fma(sample_cubic(call.inputs[kSource], column, row) - lowest, scale, offset);
               return select(weight > 0.0F, mix(ground(x, y), blend(ground(x, y), stamp), weight), ground(x, y));
             });
  return result;
}

}  // namespace

extern constexpr NodeType stamp_node{
    .declaration = {"stamp",
                    "Places another node or a file of heights on the ground, moved, turned and scaled. NAME.mask is 1 "
                    "where it applies.",
                    kParameters, check},
    .plan = plan,
    .run = run,
    .extra_results = "mask",
};

}  // namespace kiln::KILN_ISA
