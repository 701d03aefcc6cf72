#include "scene/terrain/terrain_bake.h"

#include <algorithm>

#include "core/error.h"
#include "scene/stored.h"

namespace kiln {
namespace {

Value checked(const Value& settings, const CheckContext& context) {
  // These come from the job's files.
  constexpr std::array kImported{"imports", "georeference", "models", "model_blobs"};
  Value job = settings;
  for (const char* key : kImported) job = job.with(key, {});
  job = check_object(terrain_job_declaration(), job, {context.locate});
  if (!job.has("size") || !job.has("extent")) refuse(context, "", "a terrain needs a size and an extent");
  for (const char* key : kImported) job = job.with(key, settings[key]);
  return job;
}

// What an engine or a mesh gets is surely the ground. Otherwise it is the first map of numbers.
std::optional<NodePort> guess_height(const std::vector<Product>& products, const NodeGraph& graph) {
  auto found = std::ranges::find_if(products, [](const Product& each) {
    return each.engine != GameEngine::kNone || (each.is_mesh() && each.content == ProductContent::kNumbers);
  });
  for (const ProductContent content : {ProductContent::kNumbers, ProductContent::kNormals, ProductContent::kPoints,
                                       ProductContent::kLines, ProductContent::kWater}) {
    if (found == products.end()) found = std::ranges::find(products, content, &Product::content);
  }
  if (found == products.end()) return {};
  NodePort port{found->sources[0]};
  if (found->is_scattered()) return graph[port].wires.at("input");
  // A slope or a normal map leads back to the ground that it describes.
  if (graph[port].type->reads == Reads::kNeighbours) port = graph[port].wires.at("input");
  if (graph[port].signal != Signal::kNumber) return {};
  return NodePort{port.node};
}

std::optional<NodePort> guess_color(const std::vector<Product>& products) {
  const auto found = std::ranges::find(products, ProductContent::kColors, &Product::content);
  if (found == products.end()) return {};
  return found->sources[0];
}

}  // namespace

TerrainBake::TerrainBake(const Value& job_settings, const CheckContext& context)
    : settings(checked(job_settings, context)),
      grid(MapGrid::of(settings, size_of_pair(settings["size"]))),
      graph(settings["nodes"], context),
      products(list_products(settings["outputs"], graph, grid, context)) {
  FieldReader reader(settings);
  reader.required("seed", seed);
  reader.optional("georeference", georeference);
  if (georeference && georeference->transform.size() != 6) throw InputError("georeference: a transform has six terms");
  for (const auto& [node, stored] : settings["imports"].entries()) imports[node] = from_stored<ImportedGrid>(stored);
  height = settings.has("height") ? graph.find_number(settings["height"].text(), context, "height")
                                  : guess_height(products, graph);
  color = settings.has("color") ? graph.find(settings["color"].text(), context, "color") : guess_color(products);
  if (color && graph[*color].signal == Signal::kPoints) refuse(context, "color", "a set of points has no colour");
  shown_nodes = height ? graph.nodes_on(*height) : graph.order();
  for (const int index : shown_nodes) {
    if (graph[{index}].signal == Signal::kPoints) scatters.push_back({index});
  }
  for (const auto& [node, stored] : settings["models"].entries()) models[node] = from_stored<ModelVariants>(stored);
  reader.optional("model_blobs", model_blobs);
  if (products.empty() && !height) refuse(context, "outputs", "there is nothing to bake; list some \"outputs\"");
}

std::vector<NodePort> TerrainBake::measured_nodes() const {
  std::vector<NodePort> ports;
  if (height) ports.push_back(*height);
  for (const Product& product : products) {
    if (product.is_quantized() && !product.range) ports.push_back(product.sources[0]);
  }
  return ports;
}

}  // namespace kiln
