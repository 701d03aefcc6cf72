#include "shaders/nodes/support/curves.h"

#include "shaders/support/monotone_curve.h"

namespace kiln::KILN_ISA {

NumberSocket through_points(const Node& node, std::string_view parameter, NumberSocket number) {
  const Value points = node.parameters()[parameter];
  if (points.items().empty()) return number;
  return node.apply(MonotoneCurve(points, /*smooth=*/true), number);
}

NumberSocket through_table(const Node& node, int column, NumberSocket number) {
  std::vector<float> table;
  for (const Value& row : node.parameters()["table"].items()) table.push_back(row.vec3()[column]);
  if (table.empty()) return number;
  if (table.size() == 1) return node.constant(table[0]);
  const glm::vec2 range = node.parameters()["range"].vec2();
  const auto intervals = static_cast<int32_t>(table.size() - 1);
  const float scale = range.y != range.x ? static_cast<float>(intervals) / (range.y - range.x) : 0;
  return node.apply(
      [=, table = std::move(table), is_level = node.is("extend", "horizontal")](Float x) {
        const Float place = (x - range.x) * scale;
        const Float inside = clamp(place, 0.0F, static_cast<float>(intervals));
        const Int row = clamp(to_int(inside), 0, intervals - 1);
        return mix(gather(table.data(), row), gather(table.data() + 1, row),
                   (is_level ? inside : place) - to_float(row));
      },
      number);
}

VectorSocket through_curves(const Node& node, const std::array<std::string_view, 3>& points,
                            const VectorSocket& vector) {
  return {through_table(node, 0, through_points(node, points[0], vector.x)),
          through_table(node, 1, through_points(node, points[1], vector.y)),
          through_table(node, 2, through_points(node, points[2], vector.z))};
}

}  // namespace kiln::KILN_ISA
