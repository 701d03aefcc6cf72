#pragma once

// A graph names its nodes, so that one can feed several inputs. {"link": "wood.color"} then stands for an output of the
// node "wood", and {"link": "wood"} for the one that suits the input.

#include <string>

#include "core/check.h"

namespace kiln {

// The longest chain of nodes.
inline constexpr int kMostGraphDepth = 1000;

struct LinkTarget {
  std::string node;
  std::string output;  // or empty
};
bool is_link(const Value& input);
// A name may have dots of its own, as in "Noise.001", so the graph's `nodes` decide what is a name.
LinkTarget link_target(const Value& link, const Value& nodes);

// Refuses a checked graph whose links lead nowhere, or round in a circle.
void check_links(const Value& graph, const CheckContext& context, const std::string& place);

}  // namespace kiln
