#include <algorithm>
#include <optional>

#include "shaders/terrain/support/corridor.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    kPointsParameter,
    kLinesParameter,
    kGeoJsonParameter,
    kCoordinatesParameter,
    {.name = "smooth", .type = Type::kBoolean, .fallback = "false", .help = kSmoothLineParameter.help},
    {.name = "height", .unit = "m", .help = "By default, the mean of the ground within the outline."},
    kCutAngleParameter,
    kFillAngleParameter,
    kDistanceReachParameter,
});
constexpr std::string_view kResults = "mask distance";

// Calls visit(west, east) for each stretch of a row that lies within a closed line.
template <class Visit>
void for_each_span(const Polyline& outline, double z, const Visit& visit) {
  std::vector<double> crossings;
  for (size_t i = 1; i < outline.size(); ++i) {
    const glm::dvec2 a = outline[i - 1].place;
    const glm::dvec2 b = outline[i].place;
    if ((a.y <= z) != (b.y <= z)) crossings.push_back(a.x + (b.x - a.x) * (z - a.y) / (b.y - a.y));
  }
  std::ranges::sort(crossings);
  for (size_t i = 1; i < crossings.size(); i += 2) visit(crossings[i - 1], crossings[i]);
}

double mean_within(const Polyline& outline, const MapSampler& ground) {
  constexpr int kSamples = 48;
  const auto [north, south] = std::ranges::minmax(outline, {}, [](const Station& each) { return each.place.y; });
  double sum = 0;
  double weight = 0;
  for (int row = 0; row < kSamples; ++row) {
    const double z = north.place.y + (south.place.y - north.place.y) * (row + 0.5) / kSamples;
    for_each_span(outline, z, [&](double west, double east) {
      for (int i = 0; i < kSamples; ++i)
        sum += (east - west) * ground({west + (east - west) * (i + 0.5) / kSamples, z});
      weight += (east - west) * kSamples;
    });
  }
  return weight > 0 ? sum / weight : ground(outline.front().place);
}

StoredField plan(NodePlanner& node) {
  const bool needs_ground = !node.parameters().has("height");
  const int outlines = plan_lines(node, needs_ground ? std::vector{plan_overview(node, "input")} : std::vector<int>());
  return {plan_along(node, wanted_pass(node, kResults), outlines)};
}

Image lay_out(const PassCall& call) {
  std::vector<Polyline> outlines = given_lines(call.parameters);
  for (Polyline& outline : outlines) {
    if (outline.back().place != outline.front().place) outline.push_back(outline.front());
  }
  if (call.parameters["smooth"].boolean()) outlines = subdivided(outlines, 4 * map_of(call).finest_spacing(), true);
  for (Polyline& outline : outlines) {
    const double height = call.inputs.empty() ? call.parameters["height"].precise_number()
                                              : mean_within(outline, {call.inputs[0], call.grid});
    for (Station& station : outline) station.height = height;
  }
  return pack_lines(call.tile, outlines);
}

// Sets the cells within each outline to a value, or else to the pad's height.
Image fill_within(const PassCall& call, Image cells, std::optional<float> value) {
  const glm::dvec2 spacing = call.grid.spacing();
  const glm::dvec2 middle = call.grid.extent / 2.0;
  const auto column_from = [&](double x) {
    return static_cast<int>(std::clamp<double>(std::ceil((x + middle.x) / spacing.x), call.tile.x, call.tile.right()));
  };
  for (const Polyline& outline : unpack_lines(call.inputs[0])) {
    for (int y = call.tile.y; y < call.tile.bottom(); ++y) {
      for_each_span(outline, y * spacing.y - middle.y, [&](double west, double east) {
        std::fill(cells.cell(0, column_from(west), y), cells.cell(0, column_from(east), y),
                  value.value_or(static_cast<float>(outline.front().height)));
      });
    }
  }
  return cells;
}

Image area(const PassCall& call) {
  const auto cell = static_cast<float>(call.grid.finest_spacing());
  const Corridor corridor{.reach = [cell](float) { return cell; },
                          .formula = [cell](const Nearby& nearby, Float within, int,
                                            int) { return max(within, 1.0F - nearby.distance / cell); }};
  return corridor.apply(call, fill_within(call, filled_tile(call, 0), 1));
}

Image run(const PassCall& call) {
  const std::string pass = pass_of(call);
  if (pass == kLinesPass) return lay_out(call);
  if (pass == kGroundPass) return fill_within(call, level_along_lines(call, call.inputs[1]), {});
  return pass == "mask" ? area(call) : fill_within(call, distance_to_lines(call), 0);
}

}  // namespace

extern constexpr NodeType pad_node{
    .declaration = {"pad",
                    "Levels the ground within an outline, with banks around it. NAME.mask is 1 on the pad, and "
                    "NAME.distance is metres from it.",
                    kParameters, check_outlines},
    .plan = plan,
    .run = run,
    .extra_results = kResults,
    .has_lines = true,
};

}  // namespace kiln::KILN_ISA
