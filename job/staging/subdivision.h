#pragma once

#include <optional>

#include "job/staging/camera.h"

namespace kiln {

extern const Declaration kSubdivisionDeclaration;

struct JobSubdivision {
  static JobSubdivision from_stored(const Value& checked);

  float dicing_rate = 0;
  float offscreen_scale = 0;
  int max_triangles = 0;
  std::optional<JobCamera> camera;
};

// Nothing, if the scene has nothing to dice or displace. It leaves the camera out unless that makes a difference, so
// that frames in which only the camera moves still share their geometry.
std::optional<Dicing> dicing_of(const Scene& scene, const std::optional<JobSubdivision>& given, const Camera& camera,
                                Size frame);

}  // namespace kiln
