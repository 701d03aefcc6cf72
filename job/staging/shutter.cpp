#include "job/staging/shutter.h"

#include <algorithm>
#include <cmath>

#include "job/declarations.h"
#include "job/staging/section.h"
#include "scene/motion.h"

namespace kiln {
namespace {

constexpr size_t kQuantiles = 257;
constexpr size_t kCurveCells = 4096;

constexpr auto kMotionBlurKeys = keys_of<JobMotionBlur>(
    key<&JobMotionBlur::position>({.name = "position",
                                   .type = Type::kChoice,
                                   .fallback = R"("center")",
                                   .choices = "start center end",
                                   .help = "Which moment of the exposure falls on the frame"}),
    key<&JobMotionBlur::curve>({.name = "curve",
                                .count = Count::kList,
                                .range = {0, 1e6},
                                .help = "How far the shutter is open, at evenly spaced times. [0, 1] fades trails"}),
    key<&JobMotionBlur::row_exposure>(
        {.name = "row_exposure",
         .fallback = "1",
         .range = {0, 1},
         .help = "The share of the time for which each row is exposed. Below 1, the shutter rolls from the top down"}));
constexpr Section kMotionBlur("motion_blur", "How the shutter opens and closes", kMotionBlurKeys);

std::vector<float> quantiles_of(const std::vector<double>& curve) {
  std::vector<double> sums{0};
  for (size_t cell = 0; cell < kCurveCells; ++cell) {
    const auto [before, share] = StepBlend(curve.size(), (static_cast<double>(cell) + 0.5) / kCurveCells);
    sums.push_back(sums.back() + std::lerp(curve[before], curve[before + 1], share));
  }
  if (sums.back() == 0) return {};
  std::vector<float> quantiles(kQuantiles);
  for (size_t i = 0; i < kQuantiles; ++i) {
    const double light = sums.back() * time_of_step(i, kQuantiles);
    // The first is where light starts to come in.
    const auto after = i == 0 ? std::ranges::upper_bound(sums, light) : std::ranges::lower_bound(sums, light);
    const double cells = static_cast<double>(after - sums.begin()) - (*after - light) / (*after - after[-1]);
    quantiles[i] = static_cast<float>(cells / kCurveCells);
  }
  return quantiles;
}

void check_curve(const Value& checked, const CheckContext& context, const std::string& place) {
  const std::vector<double> curve = kMotionBlur.read(checked).curve;
  if (!curve.empty() && std::ranges::max(curve) == 0)
    refuse(context, place_of(place, "curve"), "the shutter never opens");
}

}  // namespace

constexpr Declaration kMotionBlurDeclaration{kMotionBlur.declaration.name, kMotionBlur.declaration.help,
                                             kMotionBlur.declaration.parameters, check_curve};

JobMotionBlur JobMotionBlur::from_stored(const Value& checked) { return kMotionBlur.read(checked); }

ShutterInterval ShutterInterval::of(const CheckedRenderJob& job, int frame) {
  const ShutterPosition position = job.motion_blur.value_or(JobMotionBlur()).position;
  const double length = job.shutter.value_or(0);
  return {frame, frame + length * (0.5 - 0.5 * static_cast<int>(position)), length};
}

Shutter shutter_of(const CheckedRenderJob& job) {
  if (!job.motion_blur || job.shutter.value_or(0) == 0) return {};
  const std::vector<double>& curve = job.motion_blur->curve;
  return {curve.size() > 1 ? quantiles_of(curve) : std::vector<float>(), job.motion_blur->row_exposure};
}

}  // namespace kiln
