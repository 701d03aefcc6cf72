#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/parameter.h"
#include "job/staging/staging.h"
#include "job/staging/subject.h"

namespace kiln {

extern const Declaration kCameraDeclaration;

// The camera of each frame: the job's own, or else a model's, or else one that frames the subject.
class CameraRig {
 public:
  // It asks for the subject only if it must, since that takes a pass over every vertex.
  CameraRig(const Staging& staging, const Snapshot& first, const std::function<const Subject&()>& subject);

  PlacedCamera at(int frame, const Snapshot& snapshot) const;

  // Whether it was Kiln that chose where to stand, and whether it was the job.
  bool is_framed() const { return framed_.has_value(); }
  bool is_placed_by_job() const { return !framed_ && !model_camera_; }
  // The frame of the last key, or 1.
  int last_frame() const;

 private:
  void read_keyframes();
  void choose_source(const Snapshot& first, const std::function<const Subject&()>& subject);
  Value setting_at(const std::string& name, int frame) const;
  PlacedCamera placed_by_job(int frame) const;
  Camera lens_at(int frame, Camera lens) const;

  const Staging& staging_;
  Value camera_;
  std::map<std::string, Curve> curves_;
  std::optional<size_t> model_camera_;
  std::optional<PlacedCamera> framed_;
  // What it looks at and focuses on, unless told otherwise.
  glm::dvec3 target_{0};
};

}  // namespace kiln
