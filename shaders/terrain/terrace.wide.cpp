#include "shaders/terrain/support/beds.h"
#include "shaders/terrain/support/fused.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "step",
     .type = Type::kNumberOrNode,
     .fallback = "50",
     .range = {1e-6},
     .unit = "m",
     .help = "The height from one terrace to the next."},
    {.name = "sharpness",
     .type = Type::kNumberOrNode,
     .fallback = "0.7",
     .range = {0, 1},
     .help = "0 changes nothing, and 1 gives flat benches and sheer cliffs."},
    {.name = "variation", .fallback = "0", .range = {0, 1}, .help = "How much the steps differ in height."},
    {.name = "offset",
     .type = Type::kNumberOrNode,
     .fallback = "0",
     .unit = "m",
     .help = "Shifts the steps up. A node here tilts or folds them."},
    kNodeSeedParameter,
    kMaskParameter,
});

BlockFunction prepare(const Wiring& node) {
  return per_sample([input = Wire(node, "input"), step = Wire(node, "step"), sharpness = Wire(node, "sharpness"),
                     offset = Wire(node, "offset"), variation = node.parameters["variation"].number(),
                     seed = node.seed](const Spot& spot) {
    const Float level = (input(spot) - offset(spot)) / step(spot);
    return fma(cut_beds(level, sharpness(spot), variation, seed), step(spot), offset(spot));
  });
}

}  // namespace

extern constexpr NodeType terrace_node{
    .declaration = {"terrace", "Cuts slopes into benches and cliffs, like beds of rock.", kParameters},
    .prepare = prepare,
    .cost = 1,
};

}  // namespace kiln::KILN_ISA
