#pragma once

#include <optional>
#include <string>

#include "core/parameter.h"
#include "scene/scene.h"

namespace kiln {

extern const Declaration kSkyDeclaration;

struct JobSky {
  static JobSky from_stored(const Value& checked);

  double elevation = 0;
  double azimuth = 0;
  double haze = 0;
  float sun_angle = 0;
  glm::vec3 ground{0};
  bool atmosphere = false;
  double distance_scale = 0;
};

struct Sky {
  // A Bitmap of the sky and the ground, with the sun's place above its middle.
  std::string map;
  // Of the sun, which is not in the map. Zero after sunset.
  glm::vec3 irradiance{0};
  // It lacks the direction of the sun.
  std::optional<AerialPerspective> air;
};

// Its brightness suits an exposure of zero at any time of day.
Sky bake_sky(const JobSky& sky);

}  // namespace kiln
