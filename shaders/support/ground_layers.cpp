#include "shaders/support/ground_layers.h"

#include <array>

namespace kiln {
namespace {

template <class... Own>
constexpr auto layer_parameters(std::string_view color, const Own&... own) {
  return std::to_array<Parameter>({
      {.name = "mask",
       .type = Type::kText,
       .help = "Where it lies: a node of the terrain, or an attribute of the mesh. By default everywhere"},
      {.name = "range",
       .type = Type::kVector2,
       .fallback = "[0, 1]",
       .help = "The mask's values at which it is absent and whole. The first may be the greater"},
      {.name = "slope",
       .type = Type::kVector2,
       .range = {0, 180},
       .unit = "degrees",
       .help = "The slopes at which it is absent and whole. [30, 40] is steep ground, and [40, 30] the rest"},
      {.name = "height", .type = Type::kVector2, .unit = "m", .help = "The heights at which it is absent and whole"},
      {.name = "color", .type = Type::kColor, .fallback = color, .range = {0, 1}, .help = "Its usual colour"},
      {.name = "scale", .fallback = "1", .range = {0.01, 100}, .help = "Enlarges its stones and cracks"},
      {.name = "bump", .fallback = "1", .range = {0, 10}, .help = "Multiplies its relief"},
      own...,
  });
}

constexpr Parameter stones_parameter(std::string_view fallback) {
  return {.name = "stones",
          .fallback = fallback,
          .range = {0, 1},
          .unit = "m",
          .help = "The widest of the loose stones that lie on it near the camera. 0 lays none"};
}

constexpr auto kGrass = layer_parameters(
    "[0.115, 0.16, 0.035]",
    Parameter{.name = "blades",
              .fallback = "0.3",
              .range = {0, 3},
              .unit = "m",
              .help = "The height of the blades that grow near the camera. 0 grows none"},
    Parameter{.name = "flowers", .fallback = "0", .range = {0, 1}, .help = "How many flowers grow among the blades"});
constexpr auto kSoil = layer_parameters("[0.1, 0.075, 0.045]", stones_parameter("0"));
constexpr auto kScree = layer_parameters("[0.24, 0.22, 0.19]", stones_parameter("0.25"));
constexpr auto kRock = layer_parameters("[0.2, 0.18, 0.16]");
constexpr auto kSand = layer_parameters("[0.4, 0.34, 0.23]");
constexpr auto kSnow = layer_parameters("[0.85, 0.87, 0.9]");
constexpr auto kRoad = layer_parameters("[0.34, 0.28, 0.2]", stones_parameter("0.05"));

constexpr auto kLooks = std::to_array<Declaration>({
    {"grass", "Meadow, with lush and dry patches", kGrass},
    {"soil", "Bare earth, ash or a forest's floor", kSoil},
    {"scree", "Loose stones", kScree},
    {"rock", "Bedded and broken rock, for cliffs", kRock},
    {"sand", "Sand, with ripples", kSand},
    {"snow", "Snow, shaped by the wind", kSnow},
    {"road", "Packed earth and gravel", kRoad},
});

std::optional<glm::vec2> ends_of(const Value& pair) {
  return pair.is_null() ? std::nullopt : std::optional(pair.vec2());
}

}  // namespace

std::vector<const Declaration*> ground_layer_family() {
  std::vector<const Declaration*> family(kLooks.size());
  std::ranges::transform(kLooks, family.begin(), [](const Declaration& look) { return &look; });
  return family;
}

GroundLayer::GroundLayer(const Value& checked)
    : look(static_cast<GroundLook>(std::ranges::find(kLooks, checked["type"].text(), &Declaration::name) -
                                   kLooks.begin())),
      color(checked["color"].vec3()),
      scale(checked["scale"].number()),
      bump(checked["bump"].number()),
      slope(ends_of(checked["slope"])),
      height(ends_of(checked["height"])) {
  if (checked.has("blades")) blades = checked["blades"].number();
  if (checked.has("flowers")) flowers = checked["flowers"].number();
  if (checked.has("stones")) stones = checked["stones"].number();
  if (!checked.has("mask")) return;
  mask = checked["mask"].text();
  mask_range = checked["range"].vec2();
}

std::vector<GroundLayer> ground_layers(const Value& checked_list) {
  const std::vector<Value> items = checked_list.items();
  return {items.begin(), items.end()};
}

}  // namespace kiln
