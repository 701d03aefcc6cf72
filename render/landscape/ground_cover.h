#pragma once

#include "render/landscape/terrain_mesh.h"
#include "shaders/support/ground_layers.h"

namespace kiln {

// The small things that layers have near the camera. Both meshes hold their colours at their vertices.
struct GroundCover {
  // Further off they are fewer and wider.
  Mesh blades;
  Mesh stones_and_flowers;
};

// Each keeps its place as the camera moves. `scale` is that of the terrain's transform.
GroundCover ground_cover(const TerrainMaps& maps, const TerrainView& view, std::span<const GroundLayer> layers,
                         glm::vec3 scale);

}  // namespace kiln
