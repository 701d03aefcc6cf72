#pragma once

#include <string>

#include "core/parameter.h"
#include "scene/scene.h"

namespace kiln {

extern const Declaration kSkyDeclaration;

struct Sky {
  // A Bitmap of the sky and the ground, with the sun's place above its middle.
  std::string map;
  // Of the sun, which is not in the map. Zero after sunset.
  glm::vec3 irradiance{0};
};

// Takes a checked sky. Its brightness suits an exposure of zero at any time of day.
Sky bake_sky(const Value& sky);

}  // namespace kiln
