#pragma once

// The operations of the Math node, from which other nodes are also put together.

#include "shaders/graph/node.h"

namespace kiln::KILN_ISA {

// How many of its three operands an operation reads.
int operands_of(std::string_view operation);

// No step is added where a constant decides the result, as in x + 0, x * 1 and x * 0.
NumberSocket calculate(const Node& node, std::string_view operation, NumberSocket a, NumberSocket b = {},
                       NumberSocket c = {});
// On each component.
VectorSocket calculate(const Node& node, std::string_view operation, const VectorSocket& a, const VectorSocket& b = {},
                       const VectorSocket& c = {});

NumberSocket saturated(const Node& node, NumberSocket number);
VectorSocket saturated(const Node& node, const VectorSocket& vector);

// Gives exactly `a` at a factor of 0, and exactly `b` at 1.
NumberSocket mixed(const Node& node, NumberSocket a, NumberSocket b, NumberSocket factor);
VectorSocket mixed(const Node& node, const VectorSocket& a, const VectorSocket& b, NumberSocket factor);

}  // namespace kiln::KILN_ISA
