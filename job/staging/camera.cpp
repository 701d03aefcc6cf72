#include "job/staging/camera.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "import/choose.h"
#include "job/declarations.h"
#include "job/staging/direction.h"
#include "job/staging/section.h"
#include "scene/frames.h"

namespace kiln {
namespace {

constexpr double kUsualFov = 40;
// A longer lens keeps a product's proportions.
constexpr double kFramingFov = 27;

constexpr Range kCoordinate{-1e12, 1e12};
constexpr auto kPosition = key<&CameraPose::position>(
    {.name = "position", .type = Type::kVector3, .range = kCoordinate, .unit = "m", .help = "Where the camera is"});
constexpr auto kLookAt =
    key<&CameraPose::look_at>({.name = "look_at",
                               .type = Type::kVector3,
                               .range = kCoordinate,
                               .unit = "m",
                               .help = "The point in the middle of the picture. By default, the scene's centre"});
constexpr auto kFov =
    key<&CameraPose::fov>({.name = "fov",
                           .range = {0.01, 179},
                           .unit = "degrees",
                           .help = "The vertical field of view. By default 40, or 27 in a view that Kiln frames"});
constexpr auto kFocus = key<&CameraPose::focus_distance>(
    {.name = "focus_distance",
     .range = {1e-9, 1e12},
     .unit = "m",
     .help = "What is sharp. By default, the distance of look_at or of the scene's centre"});

constexpr auto kKeyframeKeys = keys_of<CameraKeyframe>(key<&CameraKeyframe::frame>({.name = "frame",
                                                                                    .type = Type::kInteger,
                                                                                    .required = true,
                                                                                    .range = {0, kLastFrame},
                                                                                    .help = "When these values hold"}),
                                                       kPosition, kLookAt, kFov, kFocus);
constexpr Section kKeyframe("keyframe", "Values of the camera at one frame", kKeyframeKeys);

constexpr auto kCameraKeys = keys_of<JobCamera>(
    kPosition, kLookAt,
    key<&JobCamera::up>({.name = "up",
                         .type = Type::kVector3,
                         .fallback = "[0, 1, 0]",
                         .help = "With a position, the picture's upward direction"}),
    key<&JobCamera::name>({.name = "name",
                           .type = Type::kText,
                           .choices = kOrNumber,
                           .help = "Instead of a position: the name or number of a camera in the model"}),
    key<&JobCamera::azimuth>({.name = "azimuth",
                              .unit = "degrees",
                              .help = "Instead of a position: frames the scene from this side. 0 is +Z and 90 is +X"}),
    key<&JobCamera::elevation>({.name = "elevation",
                                .range = {-90, 90},
                                .unit = "degrees",
                                .help = "Instead of a position: frames the scene from this height"}),
    kFov,
    key<&JobCamera::zoom>(
        {.name = "zoom", .fallback = "1", .range = {0.001, 1000}, .help = "Magnifies the picture, after any framing"}),
    key<&JobCamera::orthographic>(
        {.name = "orthographic", .type = Type::kBoolean, .help = "Whether rays are parallel"}),
    key<&JobCamera::height>(
        {.name = "height",
         .range = {1e-9, 1e12},
         .unit = "m",
         .help =
             "What an orthographic picture covers. By default, what the field of view would at the focus distance"}),
    key<&JobCamera::aperture>({.name = "aperture",
                               .fallback = "0",
                               .range = {0, 1e9},
                               .unit = "m",
                               .help = "The lens's diameter, for depth of field. A 50 mm lens at f/2 has 0.025"}),
    kFocus,
    key<&JobCamera::keyframes>({.name = "keyframes",
                                .type = Type::kObject,
                                .count = Count::kList,
                                .object = &kKeyframe.declaration,
                                .help = "The camera's motion, in order"}),
    key<&JobCamera::interpolation>(
        {.name = "interpolation",
         .type = Type::kChoice,
         .fallback = R"("smooth")",
         .choices = "smooth linear step",
         .help = "How the camera moves between keyframes. Smooth motion starts and ends at rest"}));
constexpr Section kCamera("camera", "The point of view and the lens", kCameraKeys);

float tan_half(double fov) { return static_cast<float>(std::tan(glm::radians(fov) / 2)); }

// Gives each key the slope of the line between its neighbours, as in a Catmull-Rom spline.
Curve smoothed(const Curve& keys) {
  Curve curve{.interpolation = Interpolation::kCubic, .times = keys.times};
  const size_t width = keys.values.size() / keys.times.size();
  for (size_t key = 0; key < keys.times.size(); ++key) {
    std::vector<double> slope(width);
    for (size_t i = 0; i < width && key > 0 && key + 1 < keys.times.size(); ++i) {
      slope[i] = (keys.values[(key + 1) * width + i] - keys.values[(key - 1) * width + i]) /
                 (keys.times[key + 1] - keys.times[key - 1]);
    }
    curve.values.insert(curve.values.end(), slope.begin(), slope.end());
    std::copy_n(&keys.values[key * width], width, std::back_inserter(curve.values));
    curve.values.insert(curve.values.end(), slope.begin(), slope.end());
  }
  return curve;
}

template <class T>
std::optional<Curve> curve_of(const JobCamera& camera, std::optional<T> CameraPose::* member) {
  Curve curve;
  for (const CameraKeyframe& keyframe : camera.keyframes) {
    const std::optional<T>& value = keyframe.*member;
    if (!value) continue;
    curve.times.push_back(static_cast<float>(keyframe.frame));
    if constexpr (std::is_scalar_v<T>) {
      curve.values.push_back(*value);
    } else {
      curve.values.insert(curve.values.end(), {value->x, value->y, value->z});
    }
  }
  if (curve.times.empty()) return std::nullopt;
  if (camera.interpolation == CameraMotion::kStep) curve.interpolation = Interpolation::kStep;
  return camera.interpolation == CameraMotion::kSmooth ? smoothed(curve) : curve;
}

}  // namespace

constexpr Declaration kCameraDeclaration = kCamera.declaration;

CameraKeyframe CameraKeyframe::from_stored(const Value& checked) { return kKeyframe.read(checked); }
JobCamera JobCamera::from_stored(const Value& checked) { return kCamera.read(checked); }

CameraRig::CameraRig(const Staging& staging, const Snapshot& first, const std::function<const Subject&()>& subject)
    : staging_(staging), camera_(staging.job.camera.value_or(kCamera.defaults())) {
  read_keyframes();
  const CameraPose pose = pose_at(1);
  const bool needs_target = camera_.aperture > 0 || camera_.orthographic.value_or(false) || pose.position;
  if (needs_target && !pose.look_at) target_ = subject().bounds().centre();
  choose_source(first, subject);
}

void CameraRig::read_keyframes() {
  for (size_t i = 1; i < camera_.keyframes.size(); ++i) {
    if (camera_.keyframes[i].frame <= camera_.keyframes[i - 1].frame) {
      refuse(staging_.context, place_of("camera.keyframes", i), "keyframes must be in order, one to a frame");
    }
  }
  position_ = curve_of(camera_, &CameraPose::position);
  look_at_ = curve_of(camera_, &CameraPose::look_at);
  fov_ = curve_of(camera_, &CameraPose::fov);
  focus_distance_ = curve_of(camera_, &CameraPose::focus_distance);
}

void CameraRig::choose_source(const Snapshot& first, const std::function<const Subject&()>& subject) {
  const CameraPose pose = pose_at(1);
  const bool has_viewpoint = camera_.azimuth || camera_.elevation;
  const bool orthographic = camera_.orthographic.value_or(false);
  if (std::ranges::count(std::array{pose.position.has_value(), has_viewpoint, camera_.name.has_value()}, true) > 1) {
    refuse(staging_.context, "camera", "give only one of a position, a name, or an azimuth and elevation");
  }
  if (camera_.height && !orthographic && !camera_.name) {
    refuse(staging_.context, "camera.height", R"(only an orthographic camera has one; set "orthographic" to true)");
  }
  if (pose.position) return;
  if (pose.look_at) refuse(staging_.context, "camera", R"("look_at" needs a "position")");

  const CheckedRenderJob& job = staging_.job;
  const auto usual = std::ranges::find_if(first.cameras, &PlacedCamera::is_default);
  if (camera_.name) {
    std::vector<std::string_view> names(first.cameras.size());
    std::ranges::transform(first.cameras, names.begin(), &PlacedCamera::name);
    model_camera_ = choose_in_model(job.scene.value_or("the scene"), "camera", *camera_.name, names);
  } else if (usual != first.cameras.end() && !has_viewpoint && !job.turntable) {
    model_camera_ = usual - first.cameras.begin();
  } else {
    const auto [azimuth, elevation] = flattering_viewpoint(subject());
    const Viewpoint viewpoint{camera_.azimuth.value_or(azimuth), camera_.elevation.value_or(elevation)};
    const Camera lens{.orthographic = orthographic, .half_height = tan_half(pose.fov.value_or(kFramingFov))};
    framed_ = frame_subject(subject(), viewpoint, lens,
                            static_cast<double>(job.options.size.width) / job.options.size.height);
  }
}

CameraPose CameraRig::pose_at(int frame) const {
  const auto point = [&](const Curve& curve) {
    const std::vector<double> value = curve.at(frame);
    return glm::dvec3(value[0], value[1], value[2]);
  };
  // A smooth curve can overshoot its keys.
  const auto number = [&](const Curve& curve, Range range) {
    return std::clamp(curve.at(frame)[0], range.min, range.max);
  };
  return {
      .position = position_ ? point(*position_) : camera_.position,
      .look_at = look_at_ ? point(*look_at_) : camera_.look_at,
      .fov = fov_ ? number(*fov_, kFov.parameter.range) : camera_.fov,
      .focus_distance = focus_distance_ ? number(*focus_distance_, kFocus.parameter.range) : camera_.focus_distance};
}

PlacedCamera CameraRig::placed_by_job(const CameraPose& pose) const {
  const glm::dvec3 forward = pose.look_at.value_or(target_) - *pose.position;
  if (!std::isnormal(glm::dot(forward, forward))) refuse(staging_.context, "camera", "it looks at its own position");
  return {.camera = {.half_height = tan_half(kUsualFov)},
          .orientation = facing(forward, camera_.up),
          .position = *pose.position};
}

Camera CameraRig::lens_at(const CameraPose& pose, Camera lens) const {
  if (pose.focus_distance) lens.focus_distance = static_cast<float>(*pose.focus_distance);
  const bool orthographic = camera_.orthographic.value_or(lens.orthographic);
  if (lens.orthographic && !orthographic)
    lens = {.half_height = tan_half(kUsualFov), .focus_distance = lens.focus_distance};
  if (!lens.orthographic && pose.fov) lens.half_height = tan_half(*pose.fov);
  if (!lens.orthographic && orthographic) lens.half_height *= lens.focus_distance;
  if (orthographic && camera_.height) lens.half_height = *camera_.height / 2;
  lens.orthographic = orthographic;
  lens.half_height /= camera_.zoom;
  lens.aperture_radius = camera_.aperture / 2;
  return lens;
}

PlacedCamera CameraRig::at(int frame, const Snapshot& snapshot) const {
  const CameraPose pose = pose_at(frame);
  PlacedCamera placed;
  if (is_placed_by_job()) {
    placed = placed_by_job(pose);
  } else {
    placed = framed_ ? *framed_ : snapshot.cameras[*model_camera_];
  }
  const double depth = glm::dot(placed.position - pose.look_at.value_or(target_), placed.orientation[2]);
  placed.camera.focus_distance = static_cast<float>(depth > kFocus.parameter.range.min ? depth : 1);
  placed.camera = lens_at(pose, placed.camera);
  return placed;
}

}  // namespace kiln
