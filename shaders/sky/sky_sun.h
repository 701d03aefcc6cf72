#pragma once

#include <algorithm>
#include <cmath>
#include <glm/vec3.hpp>
#include <optional>

#include "core/value.h"

namespace kiln {

// The sun of a sky_texture node that has an atmosphere, with z up.
struct SkySun {
  glm::vec3 direction;
  float radius;  // in radians

  static SkySun of(const Value& node) {
    const float elevation = node["sun_elevation"].number();
    const float rotation = node["sun_rotation"].number();
    return {{std::cos(elevation) * std::sin(rotation), std::cos(elevation) * std::cos(rotation), std::sin(elevation)},
            std::max(node["sun_size"].number(), 0.0005F) / 2};
  }
};

// The first disc that a checked graph draws in its own place.
inline std::optional<SkySun> find_sun(const Value& graph) {
  if (graph["type"] == "sky_texture" && graph["sky_type"] != "preetham" && graph["sun_disc"].boolean() &&
      !graph.has("vector")) {
    return SkySun::of(graph);
  }
  for (const auto& [key, input] : graph.entries()) {
    if (const std::optional<SkySun> sun = input.is_object() ? find_sun(input) : std::nullopt) return sun;
  }
  return std::nullopt;
}

}  // namespace kiln
