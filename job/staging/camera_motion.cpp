#include <algorithm>

#include "job/staging/camera.h"
#include "job/staging/direction.h"
#include "scene/motion.h"

namespace kiln {
namespace {

// Radians. Blending axes that are so close moves no point of a picture by a tenth of a pixel.
constexpr double kTurnInStep = 0.01;

struct CameraPath {
  void add(const glm::dmat3& axes, const glm::dvec3& position, double height) {
    transforms.emplace_back(axes[0], axes[1], axes[2], position);
    heights.push_back(height);
  }

  bool is_still() const {
    const auto differ = std::not_equal_to();
    return std::ranges::adjacent_find(transforms, differ) == transforms.end() &&
           std::ranges::adjacent_find(heights, differ) == heights.end();
  }

  // With no steps, it changes nothing.
  size_t steps_needed() const { return transforms.empty() ? 0 : steps_to_turn(transforms, kTurnInStep); }
  glm::dmat4 transform(double time) const {
    return transforms.empty() ? glm::dmat4(1) : glm::dmat4(transform_at(transforms, time));
  }
  double height(double time) const {
    if (heights.empty()) return 1;
    const auto [before, share] = StepBlend(heights.size(), time);
    return std::lerp(heights[before], heights[before + 1], share);
  }

  std::vector<glm::dmat4x3> transforms;
  std::vector<double> heights;
};

}  // namespace

PlacedCamera CameraRig::during(const ShutterInterval& interval, const Snapshot& snapshot) const {
  // A cut is not a move.
  const auto frame_at = [&](double time) {
    return camera_.interpolation == CameraMotion::kStep ? interval.frame : interval.at(time);
  };
  PlacedCamera placed = at(frame_at(0.5), snapshot);
  CameraPath path;
  for (size_t step = 0; step < kSampledSteps && interval.length > 0; ++step) {
    const PlacedCamera then = at(frame_at(time_of_step(step, kSampledSteps)),
                                 snapshot.camera_steps.empty() ? snapshot.cameras : snapshot.camera_steps[step]);
    path.add(then.orientation, then.position, then.camera.half_height);
  }
  if (path.is_still()) {
    if (camera_.motion.empty()) return placed;
    path = {};
    for (int end = 0; end < 2; ++end) path.add(placed.orientation, placed.position, placed.camera.half_height);
  }
  CameraPath shake;
  for (const JobCameraStep& step : camera_.motion)
    shake.add(facing(step.direction, step.up), step.position, 1 / step.zoom);
  const size_t steps = std::max(path.steps_needed(), shake.steps_needed());
  for (size_t step = 0; step < steps; ++step) {
    const double time = time_of_step(step, steps);
    placed.motion.emplace_back(glm::dmat4x3(path.transform(time) * shake.transform(time)),
                               static_cast<float>(path.height(time) * shake.height(time)));
  }
  return placed;
}

}  // namespace kiln
