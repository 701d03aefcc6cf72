#include "shaders/effect.h"
#include "shaders/post/support/resample.h"

namespace kiln::KILN_ISA {
namespace {

constexpr std::array kParameters{
    Parameter{.name = "radius",
              .fallback = "5",
              .range = {0, 2000},
              .unit = "pixels",
              .help = "How far light visibly spreads: three standard deviations."},
};

int factor_of(const KernelCall& call) { return static_cast<int>(call.parameters["factor"].integer()); }

constexpr std::array kSteps{
    EffectStep{"shrink", [](const KernelCall& call) { return shrink(call.inputs[0], call.tile, factor_of(call)); }},
    EffectStep{
        "gaussian",
        [](const KernelCall& call) { return gaussian(call.inputs[0], call.tile, call.parameters["sigma"].number()); }},
    EffectStep{"enlarge", [](const KernelCall& call) { return enlarge(call.inputs[0], call.tile, factor_of(call)); }},
};

int plan(EffectPlanner& planner, int picture, const Value& parameters) {
  const GaussianSteps steps = GaussianSteps::for_radius(parameters["radius"].number());
  const auto blur = [&](int stage) {
    return planner.add("gaussian", Value::object({{"sigma", steps.sigma}}), {{stage, gaussian_reach(steps.sigma)}});
  };
  if (steps.factor == 1) return blur(picture);

  const Size frame = planner.grid(picture);
  const Value scale = Value::object({{"factor", steps.factor}});
  const int coarse =
      planner.add("shrink", scale, {{picture, shrink_reach(steps.factor)}}, coarse_grid(frame, steps.factor));
  return planner.add("enlarge", scale, {{blur(coarse), enlarge_reach(steps.factor)}}, frame);
}

}  // namespace

extern constexpr EffectType blur_effect{
    {"blur", "A Gaussian blur, which costs about the same at any radius.", kParameters}, kSteps, plan, true};

}  // namespace kiln::KILN_ISA
