#include "editor/shown_terrain.h"

#include <ranges>

#include "core/error.h"
#include "job/terrain/usual_layers.h"

namespace kiln {
namespace {

// The ground, all that it is made from, and the water and points that lie straight on it.
std::vector<int> nodes_up_to(const NodeGraph& graph, NodePort ground) {
  std::set<int> read{ground.node};
  for (const int index : graph.order() | std::views::reverse) {
    if (!read.contains(index)) continue;
    for (const NodePort source : std::views::values(graph[{index}].wires)) read.insert(source.node);
  }
  std::vector<int> nodes = graph.nodes_on(ground);
  std::erase_if(nodes, [&](int index) {
    const GraphNode& node = graph[{index}];
    const std::string_view type = node.type->declaration.name;
    const bool keeps_ground = node.signal == Signal::kPoints || type == "lakes" || type == "sea";
    return !read.contains(index) && (!keeps_ground || node.wires.at("input") != ground);
  });
  return nodes;
}

}  // namespace

std::optional<NodePort> find_port(const NodeGraph& graph, const Value& reference) try {
  return reference.is_text() ? std::optional(graph.find(reference.text(), {}, "")) : std::nullopt;
} catch (const InputError&) {
  return {};
}

std::string reference_to(const NodeGraph& graph, NodePort port) {
  const GraphNode& node = graph[port];
  if (port.result == 0) return node.name;
  return fmt::format("{}.{}", node.name, choices_of({.choices = node.type->extra_results}).at(port.result - 1));
}

ShownTerrain::ShownTerrain(const EditedJob& job, std::optional<NodePort> ground_port) : ground(ground_port) {
  if (!ground) return;
  const TerrainBake& bake = job.bake.value();
  const NodeGraph& graph = bake.graph;
  const bool is_final = ground == job.ground;
  const std::vector<int> nodes = is_final ? bake.shown_nodes : nodes_up_to(graph, *ground);

  Value listed = bake.settings["layers"];
  if (listed.is_null() && !bake.color) {
    listed =
        check_object(terrain_job_declaration(),
                     Value::object({{"nodes", Value::object()}, {"layers", usual_layers(graph, nodes)}}))["layers"];
  }
  if (listed.is_null() && is_final) color = bake.color;
  for (const Value& layer : listed.items()) {
    const std::optional<NodePort> mask = find_port(graph, layer["mask"]);
    if (!mask || is_final || std::ranges::count(nodes, mask->node) > 0) layers.emplace_back(layer, mask);
  }

  for (const std::string& name : nodes_with_result(graph, nodes, "water"))
    waters.emplace_back(graph.find(name + ".water", {}, ""), graph.find(name + ".depth", {}, ""));
  sea_level = highest_sea(graph, nodes);
  for (const int index : nodes) {
    if (graph[{index}].signal == Signal::kPoints) scatters.push_back({index});
  }
}

std::vector<NodePort> ShownTerrain::paint() const {
  std::vector<NodePort> ports;
  if (color) ports.push_back(*color);
  for (const std::optional<NodePort>& mask : std::views::values(layers)) {
    if (mask) ports.push_back(*mask);
  }
  for (const auto& [surface, depth] : waters) ports.insert(ports.end(), {surface, depth});
  return ports;
}

Value job_showing(const EditedJob& job, const ShownTerrain& view) {
  if (!view.ground) throw InputError("there is no ground to render");
  if (view.ground == job.ground) return job.written;
  const NodeGraph& graph = job.bake.value().graph;
  // A render draws every scatter node and every water, so those that come after the ground must go.
  std::set<std::string> unwanted;
  const std::vector<int> wanted = nodes_up_to(graph, *view.ground);
  for (const int index : graph.nodes_on(*view.ground)) {
    const GraphNode& node = graph[{index}];
    const bool is_drawn = node.signal == Signal::kPoints || find_port(graph, node.name + ".water");
    if (is_drawn && std::ranges::count(wanted, index) == 0 && job.written["nodes"].has(node.name))
      unwanted.insert(node.name);
  }
  std::vector<Value> layers;
  for (const Value& layer : std::views::keys(view.layers)) layers.push_back(layer);
  return without_nodes(job.written, unwanted)
      .with("height", reference_to(graph, *view.ground))
      .with("outputs", {})
      .with("color", {})
      .with("layers", layers.empty() ? Value() : Value::list(layers));
}

}  // namespace kiln
