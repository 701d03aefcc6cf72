#pragma once

// What the three curve nodes share. A curve is given by its points, or as a table of evenly spaced results.

#include "shaders/nodes/support/settings.h"

namespace kiln::KILN_ISA {

constexpr Parameter curve_points(std::string_view name, std::string_view help) {
  return {.name = name, .type = Type::kVector2, .count = Count::kList, .help = help};
}
constexpr Parameter curve_table(Type type) {
  return {.name = "table",
          .type = type,
          .count = Count::kList,
          .help = "Results for evenly spaced inputs, which are applied after any points"};
}
inline constexpr Parameter kCurveFactor = number_input("factor", "1", "How much of the change is kept");
inline constexpr Parameter kCurveRange{
    .name = "range", .type = Type::kVector2, .fallback = "[0, 1]", .help = "The table's first and last inputs"};
inline constexpr Parameter kCurveExtend = choice_setting("extend", R"("horizontal")", "horizontal extrapolated",
                                                         "Whether the table is level beyond its ends, or slopes on");

// Each leaves the number as it is if the node has no such curve.
NumberSocket through_points(const Node& node, std::string_view parameter, NumberSocket number);
NumberSocket through_table(const Node& node, int column, NumberSocket number);

// Each component through its own points, and then its column of the table.
VectorSocket through_curves(const Node& node, const std::array<std::string_view, 3>& points,
                            const VectorSocket& vector);

}  // namespace kiln::KILN_ISA
