#include "shaders/terrain/support/corridor.h"

namespace kiln::KILN_ISA {
namespace {

constexpr auto kParameters = std::to_array<Parameter>({
    kInputParameter,
    kPointsParameter,
    kLinesParameter,
    kGeoJsonParameter,
    kCoordinatesParameter,
    kSmoothLineParameter,
    {.name = "depth", .fallback = "150", .range = {0, 1e5}, .unit = "m", .help = "Of its floor, below the ground."},
    {.name = "width", .fallback = "1000", .range = kLineWidthRange, .unit = "m", .help = "From rim to rim."},
    {.name = "floor", .fallback = "0.1", .range = {0, 0.95}, .help = "The share of its width that has the full depth."},
    kReliefRoughnessParameter,
    kDistanceReachParameter,
    kNodeSeedParameter,
});

Image run(const PassCall& call) {
  const float floor = call.parameters["floor"].number();
  return run_relief(call, -call.parameters["depth"].number(),
                    [floor](Float share, Float) { return smoothstep(1.0F, floor, share); });
}

}  // namespace

extern constexpr NodeType valley_node{
    .declaration = {"valley",
                    "Sinks a valley along points. NAME.mask falls from 1 on its floor to 0 at its rim, and "
                    "NAME.distance is metres from its middle.",
                    kParameters, check_lines},
    .plan = plan_relief,
    .run = run,
    .extra_results = kReliefResults,
};

}  // namespace kiln::KILN_ISA
