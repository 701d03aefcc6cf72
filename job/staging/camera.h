#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/parameter.h"
#include "job/staging/projection.h"
#include "job/staging/shutter.h"
#include "job/staging/staging.h"
#include "job/staging/subject.h"

namespace kiln {

extern const Declaration kCameraDeclaration;

// The keys of a camera that keyframes can change.
struct CameraPose {
  std::optional<glm::dvec3> position;
  std::optional<glm::dvec3> look_at;
  std::optional<double> fov;
  std::optional<double> focus_distance;
};

struct CameraKeyframe : CameraPose {
  static CameraKeyframe from_stored(const Value& checked);

  int frame = 0;
};

// Where the camera is at one time while the shutter is open, in its own space.
struct JobCameraStep {
  static JobCameraStep from_stored(const Value& checked);

  glm::dvec3 position{0}, direction{0}, up{0};
  float zoom = 0;
};

enum class CameraMotion : uint8_t { kSmooth, kLinear, kStep };
constexpr auto stored_names(CameraMotion) { return std::to_array<std::string_view>({"smooth", "linear", "step"}); }

struct JobCamera : CameraPose, JobSensor {
  static JobCamera from_stored(const Value& checked);

  glm::dvec3 up{0};
  bool above_ground = false;
  std::optional<std::string> name;
  std::optional<double> azimuth;
  std::optional<double> elevation;
  float zoom = 0;
  std::optional<bool> orthographic;
  std::optional<float> height;
  std::optional<JobPanorama> panorama;
  std::optional<double> focal_length;
  glm::dvec2 shift{0};
  bool mirror = false;
  float near = 0;
  std::optional<float> far;
  std::optional<float> aperture;
  std::optional<double> f_stop;
  int blades = 0;
  float blade_rotation = 0;
  float aperture_ratio = 0;
  std::vector<CameraKeyframe> keyframes;
  CameraMotion interpolation = CameraMotion::kSmooth;
  std::vector<JobCameraStep> motion;
};

// The camera of each frame: the job's own, or else a model's, or else one that frames the subject.
class CameraRig {
 public:
  // It asks for the subject only if it must, since that takes a pass over every vertex.
  // `place` is the key of the job that `camera` is from.
  CameraRig(const Staging& staging, const std::optional<JobCamera>& camera, std::string place, const Snapshot& first,
            const std::function<const Subject&()>& subject);

  PlacedCamera at(double frame, const Snapshot& snapshot) const { return at(frame, snapshot.cameras); }
  // In the middle of the interval, with its motion.
  PlacedCamera during(const ShutterInterval& interval, const Snapshot& snapshot) const;

  // Whether it was Kiln that chose where to stand, and whether it was the job.
  bool is_framed() const { return framed_.has_value(); }
  bool is_placed_by_job() const { return !framed_ && !model_camera_; }
  // The frame of the last key, or 1.
  int last_frame() const { return camera_.keyframes.empty() ? 1 : camera_.keyframes.back().frame; }

 private:
  void read_keyframes();
  void choose_source(const Snapshot& first, const std::function<const Subject&()>& subject);
  PlacedCamera at(double frame, std::span<const PlacedCamera> of_models) const;
  CameraPose pose_at(double frame) const;
  PlacedCamera placed_by_job(const CameraPose& pose) const;
  std::optional<float> chosen_half_height(const CameraPose& pose, double aspect) const;
  Camera lens_at(const CameraPose& pose, Camera lens, double aspect) const;
  void set_aperture(Camera& lens, double aspect) const;

  const Staging& staging_;
  JobCamera camera_;
  std::string place_;
  // Each is absent if no keyframe sets it.
  std::optional<Curve> position_;
  std::optional<Curve> look_at_;
  std::optional<Curve> fov_;
  std::optional<Curve> focus_distance_;
  std::optional<size_t> model_camera_;
  std::optional<PlacedCamera> framed_;
  // What it looks at and focuses on, unless told otherwise.
  glm::dvec3 target_{0};
};

}  // namespace kiln
