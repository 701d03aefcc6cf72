#pragma once

// The layers of the `ground` material. A terrain job lists them too, and grass grows where they say.

#include <algorithm>
#include <optional>

#include "core/parameter.h"
#include "core/value.h"

namespace kiln {

std::vector<const Declaration*> ground_layer_family();

// The attribute that tells the `water` material how deep it is, in metres.
inline constexpr std::string_view kDepthAttribute = "depth";

// In the order of the family.
enum class GroundLook : uint8_t { kGrass, kSoil, kScree, kRock, kSand, kSnow, kRoad };

struct GroundLayer {
  // Takes a checked member of the family.
  explicit GroundLayer(const Value& checked);

  // From 0 to 1, for one place or a vector of them. It shows where this is over about a half.
  template <class Number>
  Number weight(Number masked, Number degrees, Number metres) const {
    using std::clamp;
    const auto ramp = [](const std::optional<glm::vec2>& ends, Number value) {
      if (!ends) return Number(1.0F);
      const float span = ends->y == ends->x ? 1e-6F : ends->y - ends->x;
      return clamp((value - ends->x) / span, Number(0.0F), Number(1.0F));
    };
    return ramp(mask_range, masked) * ramp(slope, degrees) * ramp(height, metres);
  }

  GroundLook look;
  glm::vec3 color;
  float scale;
  float bump;
  // The name of an attribute, or empty.
  std::string mask;
  // Each has the values at which the layer is absent and whole.
  std::optional<glm::vec2> mask_range, slope, height;
  // What it has near the camera: the height of its grass, how much of that is in flower, and its widest loose stone.
  float blades = 0;
  float flowers = 0;
  float stones = 0;
};

std::vector<GroundLayer> ground_layers(const Value& checked_list);

}  // namespace kiln
