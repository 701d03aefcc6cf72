#pragma once

#include <optional>

#include "shaders/terrain/support/polyline.h"

namespace kiln {

// What a river runs over.
struct RiverLand {
  MapSampler ground;
  // Lakes and the sea, wherever this is above the ground.
  std::optional<MapSampler> standing_water;

  bool is_flooded(glm::dvec2 place) const;
  double surface(glm::dvec2 place) const;
};

struct StreamRules {
  // Square metres that must drain through a place for a stream to start there, and its width at that place.
  double catchment = 0;
  double first_width = 0;
  std::optional<float> sea_level;
  // As for meander().
  double swing = 0;
  uint32_t seed = 0;
};

// The streams that the land's water makes on a grid, each from its source, and after the one that it joins. They
// prefer ground where `flow` is high. Throws InputError if there are a great many.
std::vector<Polyline> trace_streams(const RiverLand& land, const MapSampler& flow, const MapGrid& grid,
                                    const StreamRules& rules);

// Swings a river by up to that many of its widths to each side, and by less where the ground hems it in.
void meander(Polyline& river, const RiverLand& land, double swing, uint32_t seed);

// Gives each station the level of its water, which is `freeboard` below the lower bank and never rises downstream.
// Rivers that meet do so on one level. The banks are at least `least_half_width` from the middle.
void set_water_levels(std::vector<Polyline>& rivers, const RiverLand& land, double freeboard, double least_half_width);

}  // namespace kiln
