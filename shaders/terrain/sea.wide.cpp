#include "shaders/terrain/support/fused.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    {.name = "level", .fallback = "0", .unit = "m", .help = "The height of the water."},
});

enum Result : uint8_t { kGround, kWater, kDepth, kMask };

BlockFunction prepare(const Wiring& node) {
  return per_sample(
      [result = node.result, level = node.parameters["level"].number(), input = Wire(node, "input")](const Spot& spot) {
        const Float ground = input(spot);
        if (result == kGround) return ground;
        const Float water = max(ground, level);
        if (result == kMask) return select(water > ground, Float(1.0F), 0.0F);
        return result == kWater ? water : water - ground;
      });
}

}  // namespace

extern constexpr NodeType sea_node{
    .declaration = {"sea",
                    "Floods all ground below a level, and leaves the ground as it is. NAME.water is the height of the "
                    "surface, or of dry ground; NAME.depth is in metres; NAME.mask is 1 in the water.",
                    kParameters},
    .prepare = prepare,
    .extra_results = "water depth mask",
};

}  // namespace kiln::KILN_ISA
