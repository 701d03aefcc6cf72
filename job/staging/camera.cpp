#include "job/staging/camera.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "import/choose.h"
#include "job/staging/direction.h"
#include "job/staging/framing.h"
#include "scene/frames.h"

namespace kiln {
namespace {

constexpr double kUsualFov = 40;
// A longer lens keeps a product's proportions.
constexpr double kFramingFov = 27;

constexpr Range kCoordinate{-1e12, 1e12};
constexpr Parameter kPosition{
    .name = "position", .type = Type::kVector3, .range = kCoordinate, .unit = "m", .help = "Where the camera is"};
constexpr Parameter kLookAt{.name = "look_at",
                            .type = Type::kVector3,
                            .range = kCoordinate,
                            .unit = "m",
                            .help = "The point in the middle of the picture. By default, the scene's centre"};
constexpr Parameter kFov{.name = "fov",
                         .range = {0.01, 179},
                         .unit = "degrees",
                         .help = "The vertical field of view. By default 40, or 27 in a view that Kiln frames"};
constexpr Parameter kFocus{.name = "focus_distance",
                           .range = {1e-9, 1e12},
                           .unit = "m",
                           .help = "What is sharp. By default, the distance of look_at or of the scene's centre"};

constexpr auto kKeyframeParameters = std::to_array<Parameter>({
    {.name = "frame",
     .type = Type::kInteger,
     .required = true,
     .range = {0, kLastFrame},
     .help = "When these values hold"},
    kPosition,
    kLookAt,
    kFov,
    kFocus,
});
constexpr Declaration kKeyframe{"keyframe", "Values of the camera at one frame", kKeyframeParameters};

constexpr auto kCameraParameters = std::to_array<Parameter>({
    kPosition,
    kLookAt,
    {.name = "up",
     .type = Type::kVector3,
     .fallback = "[0, 1, 0]",
     .help = "With a position, the picture's upward direction"},
    {.name = "name",
     .type = Type::kText,
     .choices = kOrNumber,
     .help = "Instead of a position: the name or number of a camera in the model"},
    {.name = "azimuth",
     .unit = "degrees",
     .help = "Instead of a position: frames the scene from this side. 0 is +Z and 90 is +X"},
    {.name = "elevation",
     .range = {-90, 90},
     .unit = "degrees",
     .help = "Instead of a position: frames the scene from this height"},
    kFov,
    {.name = "zoom", .fallback = "1", .range = {0.001, 1000}, .help = "Magnifies the picture, after any framing"},
    {.name = "orthographic", .type = Type::kBoolean, .help = "Whether rays are parallel"},
    {.name = "height",
     .range = {1e-9, 1e12},
     .unit = "m",
     .help = "What an orthographic picture covers. By default, what the field of view would at the focus distance"},
    {.name = "aperture",
     .fallback = "0",
     .range = {0, 1e9},
     .unit = "m",
     .help = "The lens's diameter, for depth of field. A 50 mm lens at f/2 has 0.025"},
    kFocus,
    {.name = "keyframes",
     .type = Type::kObject,
     .count = Count::kList,
     .object = &kKeyframe,
     .help = "The camera's motion, in order"},
    {.name = "interpolation",
     .type = Type::kChoice,
     .fallback = R"("smooth")",
     .choices = "smooth linear step",
     .help = "How the camera moves between keyframes. Smooth motion starts and ends at rest"},
});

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

}  // namespace

constexpr Declaration kCameraDeclaration{"camera", "The point of view and the lens", kCameraParameters};

CameraRig::CameraRig(const Staging& staging, const Snapshot& first, const std::function<const Subject&()>& subject)
    : staging_(staging),
      camera_(staging.job.has("camera") ? staging.job["camera"] : check_object(kCameraDeclaration, Value::object())) {
  read_keyframes();
  const bool needs_target =
      camera_["aperture"].number() > 0 || camera_["orthographic"] == true || !setting_at("position", 1).is_null();
  if (needs_target && setting_at("look_at", 1).is_null()) target_ = subject().bounds().centre();
  choose_source(first, subject);
}

void CameraRig::read_keyframes() {
  const std::vector<Value> keys = camera_["keyframes"].items();
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i > 0 && keys[i]["frame"].integer() <= keys[i - 1]["frame"].integer()) {
      refuse(staging_.context, place_of("camera.keyframes", i), "keyframes must be in order, one to a frame");
    }
    for (const auto& [name, value] : keys[i].with("frame", {}).entries()) {
      Curve& curve = curves_[name];
      curve.times.push_back(keys[i]["frame"].number());
      for (const Value& number : value.is_list() ? value.items() : std::vector{value})
        curve.values.push_back(number.precise_number());
    }
  }
  for (auto& [name, curve] : curves_) {
    if (camera_["interpolation"] == "smooth") curve = smoothed(curve);
    if (camera_["interpolation"] == "step") curve.interpolation = Interpolation::kStep;
  }
}

void CameraRig::choose_source(const Snapshot& first, const std::function<const Subject&()>& subject) {
  const bool has_position = !setting_at("position", 1).is_null();
  const bool has_viewpoint = camera_.has("azimuth") || camera_.has("elevation");
  if (std::ranges::count(std::array{has_position, has_viewpoint, camera_.has("name")}, true) > 1) {
    refuse(staging_.context, "camera", "give only one of a position, a name, or an azimuth and elevation");
  }
  if (camera_.has("height") && camera_["orthographic"] != true && !camera_.has("name")) {
    refuse(staging_.context, "camera.height", R"(only an orthographic camera has one; set "orthographic" to true)");
  }
  if (has_position) return;
  if (!setting_at("look_at", 1).is_null()) refuse(staging_.context, "camera", R"("look_at" needs a "position")");

  const auto usual = std::ranges::find_if(first.cameras, &PlacedCamera::is_default);
  if (camera_.has("name")) {
    std::vector<std::string_view> names(first.cameras.size());
    std::ranges::transform(first.cameras, names.begin(), &PlacedCamera::name);
    const std::string owner = staging_.job.has("scene") ? staging_.job["scene"].text() : "the scene";
    model_camera_ = choose_in_model(owner, "camera", camera_["name"].text(), names);
  } else if (usual != first.cameras.end() && !has_viewpoint && !staging_.job.has("turntable")) {
    model_camera_ = usual - first.cameras.begin();
  } else {
    Viewpoint viewpoint = flattering_viewpoint(subject());
    if (camera_.has("azimuth")) viewpoint.azimuth = camera_["azimuth"].precise_number();
    if (camera_.has("elevation")) viewpoint.elevation = camera_["elevation"].precise_number();
    const Value fov = setting_at("fov", 1);
    const Camera lens{.orthographic = camera_["orthographic"] == true,
                      .half_height = tan_half(fov.is_null() ? kFramingFov : fov.precise_number())};
    const glm::dvec2 size = staging_.job["size"].vec2();
    framed_ = frame_subject(subject(), viewpoint, lens, size.x / size.y);
  }
}

Value CameraRig::setting_at(const std::string& name, int frame) const {
  const auto curve = curves_.find(name);
  if (curve == curves_.end()) return camera_[name];
  const std::vector<double> value = curve->second.at(frame);
  if (value.size() > 1) return Value::list({value.begin(), value.end()});
  // A smooth curve can overshoot its keys.
  const Range range = (name == kFov.name ? kFov : kFocus).range;
  return std::clamp(value[0], range.min, range.max);
}

PlacedCamera CameraRig::placed_by_job(int frame) const {
  const glm::dvec3 position = precise_vector(setting_at("position", frame));
  const Value look_at = setting_at("look_at", frame);
  const glm::dvec3 forward = (look_at.is_null() ? target_ : precise_vector(look_at)) - position;
  if (!std::isnormal(glm::dot(forward, forward))) refuse(staging_.context, "camera", "it looks at its own position");
  return {.camera = {.half_height = tan_half(kUsualFov)},
          .orientation = facing(forward, precise_vector(camera_["up"])),
          .position = position};
}

Camera CameraRig::lens_at(int frame, Camera lens) const {
  if (const Value focus = setting_at("focus_distance", frame); !focus.is_null()) lens.focus_distance = focus.number();
  const bool orthographic = camera_.has("orthographic") ? camera_["orthographic"].boolean() : lens.orthographic;
  const Value fov = setting_at("fov", frame);
  if (lens.orthographic && !orthographic)
    lens = {.half_height = tan_half(kUsualFov), .focus_distance = lens.focus_distance};
  if (!lens.orthographic && !fov.is_null()) lens.half_height = tan_half(fov.precise_number());
  if (!lens.orthographic && orthographic) lens.half_height *= lens.focus_distance;
  if (orthographic && camera_.has("height")) lens.half_height = camera_["height"].number() / 2;
  lens.orthographic = orthographic;
  lens.half_height /= camera_["zoom"].number();
  lens.aperture_radius = camera_["aperture"].number() / 2;
  return lens;
}

PlacedCamera CameraRig::at(int frame, const Snapshot& snapshot) const {
  PlacedCamera placed;
  if (is_placed_by_job()) {
    placed = placed_by_job(frame);
  } else {
    placed = framed_ ? *framed_ : snapshot.cameras[*model_camera_];
  }
  const Value look_at = setting_at("look_at", frame);
  const double depth =
      glm::dot(placed.position - (look_at.is_null() ? target_ : precise_vector(look_at)), placed.orientation[2]);
  placed.camera.focus_distance = static_cast<float>(depth > kFocus.range.min ? depth : 1);
  placed.camera = lens_at(frame, placed.camera);
  return placed;
}

int CameraRig::last_frame() const {
  const std::vector<Value> keys = camera_["keyframes"].items();
  return keys.empty() ? 1 : static_cast<int>(keys.back()["frame"].integer());
}

}  // namespace kiln
