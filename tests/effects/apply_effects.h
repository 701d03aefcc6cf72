#pragma once

#include <functional>
#include <glm/vec3.hpp>
#include <optional>
#include <string_view>

#include "tests/support/paint.h"

namespace kiln {

struct SeenSurface {
  float depth = 0;
  glm::vec3 normal{0};
  int object = 0;
};

// What the camera sees at a point of the frame, in pixels.
using SeenAt = std::function<SeenSurface(float x, float y)>;

// Plans and runs a JSON list of effects.
Image apply_effects(const Image& picture, std::string_view effects, int tile = 0, const SeenAt& scene = {},
                    const std::optional<Rect>& frame = {});

}  // namespace kiln
