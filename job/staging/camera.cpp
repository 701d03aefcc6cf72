#include "job/staging/camera.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "import/choose.h"
#include "job/declarations.h"
#include "job/staging/direction.h"
#include "job/staging/section.h"
#include "job/staging/studio.h"
#include "scene/frames.h"
#include "scene/motion.h"

namespace kiln {
namespace {

constexpr double kUsualFov = 40;
// A longer lens keeps a product's proportions.
constexpr double kFramingFov = 27;
constexpr double kLandscapeAzimuth = 15;
// In millimetres.
constexpr double kUsualFocalLength = 50;
// An orthographic camera has none, and Cycles takes its f-stop as that of a lens this long.
constexpr double kOrthographicFocalLength = 1000;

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

constexpr Parameter own_vector(std::string_view name, std::string_view fallback, std::string_view help) {
  return {.name = name, .type = Type::kVector3, .fallback = fallback, .range = kCoordinate, .help = help};
}

constexpr auto kStepKeys = keys_of<JobCameraStep>(
    key<&JobCameraStep::position>(own_vector("position", "0", "Metres to the camera's right, above it and behind it")),
    key<&JobCameraStep::direction>(own_vector("direction", "[0, 0, -1]", "The direction in which it then looks")),
    key<&JobCameraStep::up>(own_vector("up", "[0, 1, 0]", "The picture's upward direction")),
    key<&JobCameraStep::zoom>(
        {.name = "zoom", .fallback = "1", .range = {0.001, 1000}, .help = "Magnifies the picture"}));
constexpr Section kStep("step", "The camera at one time while the shutter is open, in its own space", kStepKeys);

constexpr auto kCameraKeys = keys_of<JobCamera>(
    kPosition, kLookAt,
    key<&JobCamera::up>({.name = "up",
                         .type = Type::kVector3,
                         .fallback = "[0, 1, 0]",
                         .help = "With a position, the picture's upward direction"}),
    key<&JobCamera::above_ground>(
        {.name = "above_ground",
         .type = Type::kBoolean,
         .fallback = "false",
         .help =
             "Whether the heights of position and look_at are measured from the terrain, or its water, below each"}),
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
    key<&JobCamera::focal_length>({.name = "focal_length",
                                   .range = {1e-3, 1e9},
                                   .unit = "mm",
                                   .help = "With the sensor's size, it gives the field of view if there is no fov"}),
    key<&JobCamera::sensor_size>({.name = "sensor_size",
                                  .fallback = "36",
                                  .range = {1e-3, 1e9},
                                  .unit = "mm",
                                  .help = "The length of the sensor's side that sensor_fit chooses"}),
    key<&JobCamera::sensor_fit>({.name = "sensor_fit",
                                 .type = Type::kChoice,
                                 .fallback = R"("auto")",
                                 .choices = "auto horizontal vertical",
                                 .help = R"(Which side of the picture sensor_size is for. "auto" is the longer)"}),
    key<&JobCamera::pixel_aspect>({.name = "pixel_aspect",
                                   .fallback = "1",
                                   .range = {0.001, 1000},
                                   .help = "The width of what a pixel sees, over its height"}),
    key<&JobCamera::shift>(
        {.name = "shift",
         .type = Type::kVector2,
         .fallback = "0",
         .range = {-1e4, 1e4},
         .help = "Moves the view right and up without turning it, in the picture's widths and heights"}),
    key<&JobCamera::mirror>(
        {.name = "mirror", .type = Type::kBoolean, .fallback = "false", .help = "Swaps left and right"}),
    key<&JobCamera::near>(
        {.name = "near", .fallback = "0", .range = {0, 1e30}, .unit = "m", .help = "The camera sees nothing nearer"}),
    key<&JobCamera::far>({.name = "far", .range = {0, 1e30}, .unit = "m", .help = "The camera sees nothing farther"}),
    key<&JobCamera::panorama>({.name = "panorama",
                               .type = Type::kVariant,
                               .family = panorama_family,
                               .help = "A wide view, in place of the perspective one"}),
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
                               .range = {0, 1e9},
                               .unit = "m",
                               .help = "The lens's diameter, for depth of field. A 50 mm lens at f/2 has 0.025"}),
    key<&JobCamera::f_stop>({.name = "f_stop",
                             .range = {1e-5, 1e30},
                             .help = "If there is no aperture, it is the focal length divided by this"}),
    key<&JobCamera::blades>({.name = "blades",
                             .type = Type::kInteger,
                             .fallback = "0",
                             .range = {0, kMostBlades},
                             .help = "With three or more, blurred highlights are polygons"}),
    key<&JobCamera::blade_rotation>({.name = "blade_rotation",
                                     .fallback = "0",
                                     .range = {-1e6, 1e6},
                                     .unit = "degrees",
                                     .help = "Turns those polygons"}),
    key<&JobCamera::aperture_ratio>(
        {.name = "aperture_ratio",
         .fallback = "1",
         .range = {1e-6, 1e6},
         .help = "Makes blurred highlights this many times narrower, as an anamorphic lens does"}),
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
         .help = "How the camera moves between keyframes. Smooth motion starts and ends at rest"}),
    key<&JobCamera::motion>(
        {.name = "motion",
         .type = Type::kObject,
         .count = Count::kList,
         .object = &kStep.declaration,
         .help = "A shake that blurs each frame: steps from the shutter's opening to its closing"}));
constexpr Section kCamera("camera", "The point of view and the lens", kCameraKeys);

float tan_half(double fov) { return static_cast<float>(std::tan(glm::radians(fov) / 2)); }

double aspect_of(Size picture) { return static_cast<double>(picture.width) / picture.height; }

// A cut-out's shadow is a part of it. Under any light but the studio's, there is no telling which way that falls.
std::optional<ShadowReach> shadow_in_view(const CheckedRenderJob& job, Viewpoint viewpoint) {
  if (!job.has_shadow_in_alpha()) return std::nullopt;
  if (!job.lights.empty() || (job.environment && job.environment->has_own_light())) return ShadowReach{.spread = 0.7};
  const glm::dvec3 key = studio_key_light(viewpoint.azimuth);
  return ShadowReach{glm::dvec3(-key.x, 0, -key.z) / key.y, 0.4};
}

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
JobCameraStep JobCameraStep::from_stored(const Value& checked) { return kStep.read(checked); }
JobCamera JobCamera::from_stored(const Value& checked) { return kCamera.read(checked); }

CameraRig::CameraRig(const Staging& staging, const std::optional<JobCamera>& camera, std::string place,
                     const Snapshot& first, const std::function<const Subject&()>& subject)
    : staging_(staging), camera_(camera.value_or(kCamera.defaults())), place_(std::move(place)) {
  if (camera_.far && *camera_.far <= camera_.near)
    refuse(staging_.context, place_of(place_, "far"), R"(it must be greater than "near")");
  if (camera_.panorama && camera_.orthographic.value_or(false))
    refuse(staging_.context, place_, "a panorama cannot be orthographic");
  if (camera_.motion.size() == 1 || camera_.motion.size() > kMostMotionSteps)
    refuse(staging_.context, place_of(place_, "motion"), fmt::format("it needs 2 to {} steps", kMostMotionSteps));
  const auto is_blind = [](const JobCameraStep& step) { return !std::isnormal(glm::length(step.direction)); };
  if (std::ranges::any_of(camera_.motion, is_blind))
    refuse(staging_.context, place_of(place_, "motion"), "a direction cannot be zero");
  read_keyframes();
  const CameraPose pose = pose_at(1);
  const bool needs_target =
      camera_.aperture > 0 || camera_.f_stop || camera_.orthographic.value_or(false) || pose.position;
  if (needs_target && !pose.look_at) target_ = subject().bounds().centre();
  choose_source(first, subject);
}

void CameraRig::read_keyframes() {
  for (size_t i = 1; i < camera_.keyframes.size(); ++i) {
    if (camera_.keyframes[i].frame <= camera_.keyframes[i - 1].frame) {
      refuse(staging_.context, place_of(place_of(place_, "keyframes"), i),
             "keyframes must be in order, one to a frame");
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
    refuse(staging_.context, place_, "give only one of a position, a name, or an azimuth and elevation");
  }
  if (camera_.height && !orthographic && !camera_.name) {
    refuse(staging_.context, place_of(place_, "height"),
           R"(only an orthographic camera has one; set "orthographic" to true)");
  }
  if (camera_.above_ground && (place_ != "camera" || !pose.position || !pose.look_at || first.terrains.empty())) {
    refuse(staging_.context, place_of(place_, "above_ground"),
           R"(it is for the job's own camera, and needs a "position", a "look_at" and a terrain)");
  }
  if (pose.position) return;
  if (pose.look_at) refuse(staging_.context, place_, R"("look_at" needs a "position")");

  const CheckedRenderJob& job = staging_.job;
  const auto usual = std::ranges::find_if(first.cameras, &PlacedCamera::is_default);
  if (camera_.name) {
    std::vector<std::string_view> names(first.cameras.size());
    std::ranges::transform(first.cameras, names.begin(), &PlacedCamera::name);
    model_camera_ = choose_in_model(job.scene.value_or("the scene"), "camera", *camera_.name, names);
  } else if (usual != first.cameras.end() && !has_viewpoint && !job.turntable) {
    model_camera_ = usual - first.cameras.begin();
  } else if (first.parts.empty() && !first.terrains.empty() && !has_viewpoint && !job.turntable && !orthographic) {
    // A landscape is seen from above its own edge, with the horizon in view. Its heights are not yet known, so both
    // of these are measured from the ground.
    const Bounds& bounds = subject().bounds();
    const double width = std::max(bounds.size().x, bounds.size().z);
    glm::dvec3 position = bounds.centre() + direction_towards(kLandscapeAzimuth, 0) * bounds.size() * 0.58;
    position.y = 0.16 * width;
    target_ = {bounds.centre().x, 0.05 * width, bounds.centre().z};
    framed_ = {.camera = {.half_height = tan_half(kUsualFov)},
               .orientation = facing(target_ - position),
               .position = position,
               .above_ground = std::pair(target_, glm::dvec3(0, 1, 0))};
  } else {
    const auto [azimuth, elevation] = flattering_viewpoint(subject());
    const Viewpoint viewpoint{camera_.azimuth.value_or(azimuth), camera_.elevation.value_or(elevation)};
    const double aspect = aspect_of(job.options.size);
    const Camera lens{.orthographic = orthographic,
                      .half_height = chosen_half_height(pose, aspect).value_or(tan_half(kFramingFov))};
    framed_ = frame_subject(subject(), viewpoint, lens, aspect * camera_.pixel_aspect, shadow_in_view(job, viewpoint));
  }
}

CameraPose CameraRig::pose_at(double frame) const {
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
  if (!std::isnormal(glm::dot(forward, forward))) refuse(staging_.context, place_, "it looks at its own position");
  return {.camera = {.half_height = tan_half(kUsualFov)},
          .orientation = facing(forward, camera_.up),
          .position = *pose.position,
          .above_ground = camera_.above_ground ? std::optional(std::pair(*pose.look_at, camera_.up)) : std::nullopt};
}

std::optional<float> CameraRig::chosen_half_height(const CameraPose& pose, double aspect) const {
  if (pose.fov) return tan_half(*pose.fov);
  if (camera_.focal_length) return static_cast<float>(camera_.half_size(aspect).y / *camera_.focal_length);
  return std::nullopt;
}

Camera CameraRig::lens_at(const CameraPose& pose, Camera lens, double aspect) const {
  if (pose.focus_distance) lens.focus_distance = static_cast<float>(*pose.focus_distance);
  const bool orthographic = !camera_.panorama && camera_.orthographic.value_or(lens.orthographic);
  if (lens.orthographic && !orthographic)
    lens = {.half_height = tan_half(kUsualFov), .focus_distance = lens.focus_distance};
  if (!lens.orthographic) lens.half_height = chosen_half_height(pose, aspect).value_or(lens.half_height);
  if (!lens.orthographic && orthographic) lens.half_height *= lens.focus_distance;
  if (orthographic && camera_.height) lens.half_height = *camera_.height / 2;
  lens.orthographic = orthographic;
  lens.stretch.x = static_cast<float>(camera_.pixel_aspect);
  set_aperture(lens, aspect);
  if (camera_.panorama) camera_.panorama->project(camera_, aspect, lens);
  lens.half_height /= camera_.zoom;
  lens.shift += camera_.shift * glm::dvec2(lens.stretch * lens.half_height) * glm::dvec2(2 * aspect, 2);
  if (camera_.mirror) {
    lens.stretch.x = -lens.stretch.x;
    lens.shift.x = -lens.shift.x;
  }
  lens.near = camera_.near;
  lens.far = camera_.far;
  return lens;
}

void CameraRig::set_aperture(Camera& lens, double aspect) const {
  const double of_view = camera_.panorama ? kUsualFocalLength : camera_.half_size(aspect).y / lens.half_height;
  const double focal_length = lens.orthographic ? kOrthographicFocalLength : camera_.focal_length.value_or(of_view);
  const double of_f_stop = camera_.f_stop ? focal_length / 1000 / *camera_.f_stop : 0;
  lens.aperture_radius = camera_.aperture.value_or(static_cast<float>(of_f_stop)) / 2;
  lens.blades = camera_.blades;
  lens.blade_rotation = glm::radians(camera_.blade_rotation);
  lens.aperture_ratio = camera_.aperture_ratio;
}

PlacedCamera CameraRig::at(double frame, std::span<const PlacedCamera> of_models) const {
  const CameraPose pose = pose_at(frame);
  PlacedCamera placed;
  if (is_placed_by_job()) {
    placed = placed_by_job(pose);
  } else {
    placed = framed_ ? *framed_ : of_models[*model_camera_];
  }
  const double depth = glm::dot(placed.position - pose.look_at.value_or(target_), placed.orientation[2]);
  placed.camera.focus_distance = static_cast<float>(depth > kFocus.parameter.range.min ? depth : 1);
  const double chosen = aspect_of(staging_.job.options.size);
  placed.camera = lens_at(pose, placed.camera, staging_.job.has_chosen_size ? chosen : placed.aspect.value_or(chosen));
  return placed;
}

}  // namespace kiln
