#include "shaders/support/pattern_inputs.h"

#include <algorithm>

#include "core/check.h"

namespace kiln::KILN_ISA {

int choice_index(const Node& node, const Parameter& parameter) {
  const std::vector<std::string_view> choices = choices_of(parameter);
  return static_cast<int>(std::ranges::find(choices, node.parameters()[parameter.name].text()) - choices.begin());
}

VectorSocket scaled_vector(const Node& node) {
  return CoordinateSockets{node.vector("vector", node.generated()), {}}.times(node, node.number("scale")).xyz;
}

CoordinateSockets CoordinateSockets::of(int dimensions, const VectorSocket& vector, NumberSocket w) {
  if (dimensions == 1) return {{w, {}, {}}, {}};
  return {{vector.x, vector.y, dimensions > 2 ? vector.z : NumberSocket()}, dimensions > 3 ? w : NumberSocket()};
}

CoordinateSockets CoordinateSockets::times(const Node& node, NumberSocket factor) const {
  if (node.value_of(factor) == 1.0F) return *this;
  return {node.apply([](const Vec3& at, Float by) { return at * by; }, xyz, factor),
          node.apply([](Float at, Float by) { return at * by; }, w, factor)};
}

CoordinateSockets scaled_coordinates(const Node& node, int dimensions) {
  return CoordinateSockets::of(dimensions, node.vector("vector", node.generated()), node.number("w"))
      .times(node, node.number("scale"));
}

NumberSocket useful_detail(const Node& node, NumberSocket detail, NumberSocket roughness) {
  if (node.value_of(detail) == 0.0F) return detail;
  return node.apply(
      [](Float given, Float strength) {
        return select((given > 0.0F) & (strength != 0.0F), min(given, kMostOctaves - 1.0F), 0.0F);
      },
      detail, roughness);
}

void give_grey(Node& node, NumberSocket level) {
  node.give("color", VectorSocket::of(level));
  node.give("factor", level);
}

}  // namespace kiln::KILN_ISA
