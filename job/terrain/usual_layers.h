#pragma once

#include <optional>

#include "scene/terrain/node_graph.h"

namespace kiln {

// What some of a graph's nodes add to a picture of its ground, in a render or in the editor.

// Their names. They are of any type, unless one is given.
std::vector<std::string> nodes_with_result(const NodeGraph& graph, const std::vector<int>& nodes,
                                           std::string_view result, std::string_view type = {});

// The layers of a terrain that lists none, as a user would write them.
Value usual_layers(const NodeGraph& graph, const std::vector<int>& nodes);

std::optional<float> highest_sea(const NodeGraph& graph, const std::vector<int>& nodes);

}  // namespace kiln
