#include "job/terrain/usual_layers.h"

#include <fmt/core.h>

#include <algorithm>

#include "shaders/families.h"

namespace kiln {
namespace {

// A layer that a terrain gets for each node with this result, and of this type if one is given.
struct UsualLayer {
  std::string_view node_type, result, layer;
};

constexpr auto kUsualLayers = std::to_array<UsualLayer>({
    {"dunes", "mask", R"({"type": "sand"})"},
    {"wind", "sand", R"({"type": "sand"})"},
    {"coast", "beach", R"({"type": "sand"})"},
    {"", "shore", R"({"type": "scree", "scale": 0.6, "range": [0.6, 1]})"},
    {"", "water", R"({"type": "sand", "color": [0.22, 0.19, 0.13]})"},
    {"snow", "mask", R"({"type": "snow"})"},
    {"road", "mask", R"({"type": "road"})"},
});

}  // namespace

std::vector<std::string> nodes_with_result(const NodeGraph& graph, const std::vector<int>& nodes,
                                           std::string_view result, std::string_view type) {
  std::vector<std::string> names;
  for (const int index : nodes) {
    const GraphNode& node = graph[{index}];
    const bool has_it = std::ranges::count(choices_of({.choices = node.type->extra_results}), result) > 0;
    if (has_it && (type.empty() || node.type->declaration.name == type)) names.push_back(node.name);
  }
  return names;
}

Value usual_layers(const NodeGraph& graph, const std::vector<int>& nodes) {
  std::vector<Value> layers = check_variant(material_family, "ground")["layers"].items();
  layers.push_back(Value::parse(R"({"type": "snow", "height": [2950, 3250], "slope": [52, 36]})"));
  for (const auto& [node_type, result, layer] : kUsualLayers) {
    for (const std::string& node : nodes_with_result(graph, nodes, result, node_type)) {
      layers.push_back(
          Value::parse(layer).with("mask", fmt::format("{}.{}", node, result == "water" ? "mask" : result)));
    }
  }
  return Value::list(layers);
}

std::optional<float> highest_sea(const NodeGraph& graph, const std::vector<int>& nodes) {
  std::optional<float> highest;
  for (const std::string& sea : nodes_with_result(graph, nodes, "water", "sea")) {
    const float level = graph[graph.find(sea, {}, "")].parameters["level"].number();
    highest = std::max(highest.value_or(level), level);
  }
  return highest;
}

}  // namespace kiln
