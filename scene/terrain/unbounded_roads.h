#pragma once

#include "scene/terrain/products.h"

namespace kiln {

// The lines of each road that has no "max_cut", as products with no file. A bake delivers those that it builds, so that
// the client can warn of their earthworks, even when they come from the cache.
inline std::vector<Product> unbounded_roads(const NodeGraph& graph) {
  std::vector<Product> roads;
  for (const int index : graph.order()) {
    const GraphNode& node = graph[{index}];
    if (node.type->declaration.name == "road" && !node.parameters.has("max_cut"))
      roads.push_back({.content = ProductContent::kLines, .sources = {{index, kLinesResult}}});
  }
  return roads;
}

}  // namespace kiln
