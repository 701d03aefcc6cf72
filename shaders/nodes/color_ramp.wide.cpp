#include "core/check.h"
#include "core/wide_records.h"
#include "shaders/graph/node.h"
#include "shaders/nodes/support/settings.h"
#include "shaders/support/color_stops.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters = std::to_array<Parameter>({
    number_input("factor", "0.5", "The place on the ramp"),
    {.name = "stops", .type = Type::kRamp, .fallback = "[0, 1]", .help = "The ramp's colours"},
    choice_setting("interpolation", R"("linear")", "linear constant", "Whether the colours blend, or make bands"),
    {.name = "table",
     .type = Type::kVector3,
     .count = Count::kList,
     .help = "Any number of evenly spaced colours, in place of the stops"},
    {.name = "alpha_table", .count = Count::kList, .help = "An alpha for each colour of the table. Otherwise it is 1"},
    node_outputs("color alpha"),
});

// Cycles' table has as many, and that decides how sharp an edge can be.
constexpr int kIntervals = 256;

void check(const Value& ramp, const CheckContext& context, const std::string& place) {
  if (ramp.has("alpha_table") && ramp["alpha_table"].items().size() != ramp["table"].items().size()) {
    refuse(context, place_of(place, "alpha_table"), R"(it must be as long as "table")");
  }
}

std::vector<glm::vec4> table_of(const Node& node) {
  std::vector<glm::vec4> table;
  const std::vector<Value> alphas = node.parameters()["alpha_table"].items();
  for (const Value& color : node.parameters()["table"].items()) {
    table.emplace_back(color.vec3(), table.size() < alphas.size() ? alphas[table.size()].number() : 1);
  }
  if (!table.empty()) return table;
  const ColorStops stops(node.parameters()["stops"]);
  const bool blends = node.is("interpolation", "linear");
  table.resize(kIntervals + kLanes);
  for (int first = 0; first <= kIntervals; first += kLanes) {
    const Float at = to_float(Int::lane_index() + first) * (1.0F / kIntervals);
    store_records(&table[first], Quad{blends ? stops.blended(at) : stops.stepped(at), 1.0F});
  }
  table.resize(kIntervals + 1);
  return table;
}

void compile(Node& node) {
  std::vector<glm::vec4> table = table_of(node);
  const auto last = static_cast<int32_t>(table.size() - 1);
  table.push_back(table.back());
  const auto [color, alpha] = node.apply(
      [table = std::move(table), last, blends = node.is("interpolation", "linear")](Float factor) {
        const Float place = saturate(factor) * static_cast<float>(last);
        const Int row = clamp(to_int(place), 0, last);
        const Quad before = gather_records(table.data(), row);
        if (!blends) return std::tuple(before.xyz, before.w);
        const Quad after = gather_records(table.data() + 1, row);
        const Float t = place - to_float(row);
        return std::tuple(mix(before.xyz, after.xyz, t), mix(before.w, after.w, t));
      },
      node.number("factor"));
  node.give("color", color);
  // Not as a number, or a number's link that names no output would take this in place of the colour.
  node.give_vector("alpha", VectorSocket::of(alpha));
}

}  // namespace

extern constexpr ShaderNodeType color_ramp_shader_node{
    {"color_ramp", "Turns a number from 0 to 1 into a colour", kParameters, check}, compile};

}  // namespace kiln::KILN_ISA
