#include "shaders/support/monotone_curve.h"
#include "shaders/terrain/support/fused.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "points",
     .type = Type::kVector2,
     .count = Count::kList,
     .required = true,
     .help = "Pairs of an input and its result. The curve is level beyond the first and the last."},
    {.name = "smooth", .type = Type::kBoolean, .fallback = "true", .help = "Rounds the corners, without overshooting."},
    kMaskParameter,
});

BlockFunction prepare(const Wiring& node) {
  return per_sample([curve = MonotoneCurve(node.parameters["points"], node.parameters["smooth"].boolean()),
                     input = Wire(node, "input")](const Spot& spot) { return curve(input(spot)); });
}

}  // namespace

extern constexpr NodeType curve_node{
    .declaration = {"curve", "Remaps values along a curve through points.", kParameters},
    .prepare = prepare,
    .cost = 1,
};

}  // namespace kiln::KILN_ISA
