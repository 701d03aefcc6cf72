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
    {.name = "height", .fallback = "300", .range = {0, 1e5}, .unit = "m", .help = "Of its summits, above the ground."},
    {.name = "width", .fallback = "1200", .range = kLineWidthRange, .unit = "m", .help = "From foot to foot."},
    {.name = "sharpness", .fallback = "0.8", .range = {0, 1}, .help = "From a rounded back to a knife's edge."},
    kReliefRoughnessParameter,
    kDistanceReachParameter,
    kNodeSeedParameter,
});

Image run(const PassCall& call) {
  const float sharpness = call.parameters["sharpness"].number();
  return run_relief(call, call.parameters["height"].number(), [sharpness](Float share, Float noise) {
    const Float slope = mix(smoothstep(1.0F, 0.0F, share), square(1.0F - share), sharpness);
    // Noise lowers the crest into saddles.
    return slope * fma(min(noise, 0.0F), 0.4F, 1.0F);
  });
}

}  // namespace

extern constexpr NodeType ridge_node{
    .declaration = {"ridge",
                    "Raises a ridge along points. NAME.mask falls from 1 on its summits to 0 at its foot, and "
                    "NAME.distance is metres from its crest.",
                    kParameters, check_lines},
    .plan = plan_relief,
    .run = run,
    .extra_results = kReliefResults,
};

}  // namespace kiln::KILN_ISA
