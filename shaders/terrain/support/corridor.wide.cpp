#include "shaders/terrain/support/corridor.h"

#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "core/check.h"
#include "shaders/support/list_tile.h"
#include "shaders/terrain/support/angles.h"
#include "shaders/terrain/support/noise.h"
#include "shaders/terrain/support/shared_kernels.h"
#include "shaders/terrain/support/stencil.h"

namespace kiln::KILN_ISA {
namespace {

struct Segment {
  glm::vec2 start;
  glm::vec2 along;
  // Its dot product with an offset from the start is the share of the way along.
  glm::vec2 scaled;
  // At the start and the end.
  glm::vec2 heights;
  glm::vec2 half_widths;
};

std::vector<Segment> segments_of(const Image& list) {
  const std::vector<LinePoint> points = unpack_list<LinePoint>(list);
  std::vector<Segment> segments;
  segments.reserve(points.size());
  for (size_t i = 1; i < points.size(); ++i) {
    const LinePoint& a = points[i - 1];
    const LinePoint& b = points[i];
    if (a.line != b.line) continue;
    const glm::vec2 along(b.x - a.x, b.z - a.z);
    segments.push_back({{a.x, a.z},
                        along,
                        along / std::max(glm::dot(along, along), 1e-12F),
                        {a.y, b.y},
                        glm::vec2(a.width, b.width) / 2.0F});
  }
  return segments;
}

// Drops the segments that cannot change a rectangle. Since they could not, no cell depends on the tiles.
void keep_nearby(std::vector<Segment>& segments, const Corridor& corridor, const MapGrid& grid, const Image& cells,
                 const Rect& rect) {
  const glm::vec2 low(glm::dvec2(rect.x, rect.y) * grid.spacing() - grid.extent / 2.0);
  const glm::vec2 high(glm::dvec2(rect.right() - 1, rect.bottom() - 1) * grid.spacing() - grid.extent / 2.0);
  const auto rounding = static_cast<float>(1e-6 * (grid.extent.x + grid.extent.y));
  const glm::vec2 ground = segments.empty() ? glm::vec2() : range_of(cells, rect, 0, 0);
  // The first round leaves a smaller range of heights for the second.
  for (int round = 0; round < 2; ++round) {
    float lowest = kInfinity;
    float highest = -kInfinity;
    for (const Segment& segment : segments) {
      lowest = std::min({lowest, segment.heights.x, segment.heights.y});
      highest = std::max({highest, segment.heights.x, segment.heights.y});
    }
    // One line's cut can meet another's fill above the ground, or below it.
    const float relief = std::max({0.0F, ground.y - lowest, highest - ground.x, highest - lowest});
    const float reach = corridor.reach(relief) + corridor.shoulder;
    std::erase_if(segments, [&](const Segment& segment) {
      const glm::vec2 end = segment.start + segment.along;
      const glm::vec2 gap = glm::max(glm::min(segment.start, end) - high, low - glm::max(segment.start, end));
      const float half_width = std::max(segment.half_widths.x, segment.half_widths.y) * (1 + corridor.roughness);
      return glm::length(glm::max(gap, 0.0F)) >
             1.01F * (reach + std::max(half_width, corridor.least_half_width)) + rounding;
    });
  }
}

KILN_INLINE Nearby measure(const std::vector<Segment>& segments, const Corridor& corridor, Float east, Float south,
                           Float noise) {
  Nearby nearby{noise, kInfinity, kInfinity, kInfinity, 0.0F, kInfinity, -kInfinity};
  const Float stretch = fma(noise, corridor.roughness, 1.0F);
  for (const Segment& segment : segments) {
    const Float x = east - segment.start.x;
    const Float z = south - segment.start.y;
    const Float t = saturate(fma(x, segment.scaled.x, z * segment.scaled.y));
    const Float distance = sqrt(square(fma(t, -segment.along.x, x)) + square(fma(t, -segment.along.y, z)));
    const Float half_width =
        max(mix(segment.half_widths.x, segment.half_widths.y, t) * stretch, corridor.least_half_width);
    const Float outside = distance - (half_width + corridor.shoulder);
    // Rounding must not carry a height past the next segment's.
    const auto [lowest, highest] = std::minmax(segment.heights.x, segment.heights.y);
    const Float height = clamp(mix(segment.heights.x, segment.heights.y, t), lowest, highest);
    nearby.distance = min(nearby.distance, distance);
    nearby.share = min(nearby.share, distance / max(half_width, 1e-3F));
    nearby.height = select(outside < nearby.outside, height, nearby.height);
    nearby.outside = min(nearby.outside, outside);
    const Float run = max(outside, 0.0F) * stretch;
    nearby.ceiling = min(nearby.ceiling, height + corridor.cut.rise(run));
    nearby.floor = max(nearby.floor, height - corridor.fill.rise(run));
  }
  return nearby;
}

}  // namespace

std::string_view wanted_pass(const NodePlanner& node, std::string_view extra_results) {
  if (node.result() == kLinesResult) return kLinesPass;
  return node.result() == 0 ? kGroundPass : choices_of({.choices = extra_results}).at(node.result() - 1);
}

MapGrid map_of(const PassCall& call) { return call.grid.resized(size_of_pair(call.details["size"])); }

int plan_overview(NodePlanner& node, std::string_view parameter, int longest_side) {
  const Size size = node.grid().size;
  const Size shrunk{std::min(size.width, longest_side), std::min(size.height, longest_side)};
  return node.resample({node.input(parameter, size)}, shrunk).stage;
}

int plan_lines(NodePlanner& node, const std::vector<int>& stages) {
  NodePass pass{.size = {kListWidth, 1},
                .details = Value::object({{"pass", std::string(kLinesPass)}, {"size", pair_of(node.grid().size)}}),
                .cell_cost = 2e4,
                .whole = true};
  for (const int stage : stages) pass.inputs.push_back({stage, Reach::everything()});
  return node.add(pass);
}

int plan_map(NodePlanner& node, std::string_view pass, std::vector<StageInput> inputs) {
  return node.add({.size = node.grid().size,
                   .inputs = std::move(inputs),
                   .details = Value::object({{"pass", std::string(pass)}}),
                   .cell_cost = 2,
                   .one_result = true});
}

int plan_along(NodePlanner& node, std::string_view pass, int lines, const std::vector<int>& others) {
  if (pass == kLinesPass) return lines;
  std::vector<StageInput> inputs{{lines, Reach::lists()}};
  if (pass != "mask" && pass != "distance") inputs.push_back({node.input("input", node.grid().size)});
  for (const int stage : others) inputs.push_back({stage});
  return plan_map(node, pass, std::move(inputs));
}

Image Corridor::apply(const PassCall& call, Image cells) const {
  std::vector<Segment> in_tile = segments_of(call.inputs[0]);
  keep_nearby(in_tile, *this, call.grid, cells, call.tile);
  if (in_tile.empty()) return cells;
  const GradientFractal fractal({Value::object({{"wavelength", wavelength}, {"octaves", 5}}), call.grid, call.seed},
                                OctaveShape::kPlain);
  const MapPosition position(call.grid);
  std::vector<float> noise(kNodeBlockArea);
  const Tiling blocks{call.tile.size(), {kNodeBlockWidth, kNodeBlockHeight}};
  for (int index = 0; index < blocks.count(); ++index) {
    NodeBlock block{.rect = blocks.rect(index), .results = noise.data()};
    block.rect.x += call.tile.x;
    block.rect.y += call.tile.y;
    std::vector<Segment> segments = in_tile;
    keep_nearby(segments, *this, call.grid, cells, block.rect);
    if (segments.empty()) continue;
    call.checkpoint();
    if (roughness > 0) fractal.evaluate(block);
    fill_plane(cells, 0, block.rect, [&, cell = PlaneReader(cells)](int x, int y) {
      const Spot spot{block, x - block.rect.x, y - block.rect.y, 0};
      // The fractal seldom strays far from 0.
      const Float stretched = Float::load(block.result(spot.x, spot.y)) * 4.0F;
      const Float wobble = stretched / sqrt(fma(stretched, stretched, 1.0F));
      return formula(measure(segments, *this, position.east(spot), position.south(spot), wobble), cell(x, y), x, y);
    });
  }
  return cells;
}

Image filled_tile(const PassCall& call, float value) {
  Image tile(call.tile, 1);
  fill_plane(tile, 0, call.tile, [value](int, int) { return Float(value); });
  return tile;
}

Image distance_to_lines(const PassCall& call) {
  const float reach = call.parameters["reach"].number();
  const Corridor corridor{
      .reach = [reach](float) { return reach; },
      .formula = [](const Nearby& nearby, Float far, int, int) { return min(nearby.distance, far); }};
  return corridor.apply(call, filled_tile(call, reach));
}

float cell_diagonal(const MapGrid& grid) { return static_cast<float>(glm::length(grid.spacing())); }

Image level_along_lines(const PassCall& call, Image ground) {
  const Bank cut{grade_of(call.parameters["cut_angle"].number())};
  const Bank fill{grade_of(call.parameters["fill_angle"].number())};
  const Corridor corridor{.shoulder = cell_diagonal(call.grid),
                          .cut = cut,
                          .fill = fill,
                          .reach = [&](float relief) { return std::max(cut.run(relief), fill.run(relief)); },
                          .formula =
                              [](const Nearby& nearby, Float cell, int, int) {
                                // Between the legs of a switchback, one's fill can lie above the other's cut.
                                const Float banked =
                                    select(nearby.floor > nearby.ceiling, (nearby.floor + nearby.ceiling) * 0.5F,
                                           clamp(cell, nearby.floor, nearby.ceiling));
                                return select(nearby.outside <= 0.0F, nearby.height, banked);
                              }};
  return corridor.apply(call, std::move(ground));
}

StoredField plan_relief(NodePlanner& node) {
  return {plan_along(node, wanted_pass(node, kReliefResults), plan_lines(node, {}))};
}

Image run_relief(const PassCall& call, float height, const std::function<Float(Float share, Float noise)>& profile) {
  const std::string pass = pass_of(call);
  const float width = call.parameters["width"].number();
  if (pass == kLinesPass)
    return pack_lines(call.tile,
                      subdivided(given_lines(call.parameters), width / 16, call.parameters["smooth"].boolean()));
  if (pass == "distance") return distance_to_lines(call);
  const float roughness = call.parameters["roughness"].number();
  const float scale = pass == kGroundPass ? height : 1;
  const Corridor corridor{.roughness = 0.7F * roughness,
                          .wavelength = 0.6F * width,
                          .formula = [&](const Nearby& nearby, Float cell, int, int) {
                            const Float shaped = fma(profile(nearby.share, nearby.noise * roughness), scale, cell);
                            return select(nearby.share < 1.0F, shaped, cell);
                          }};
  return corridor.apply(call, pass == kGroundPass ? call.inputs[1] : filled_tile(call, 0));
}

}  // namespace kiln::KILN_ISA
