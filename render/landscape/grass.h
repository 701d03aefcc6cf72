#pragma once

#include "render/landscape/terrain_mesh.h"
#include "shaders/support/ground_layers.h"

namespace kiln {

// Blades of grass wherever a grass layer shows and is near enough to the camera for them to be seen. Further off they
// are fewer and wider. Each keeps its place as the camera moves. `scale` is that of the terrain's transform.
Mesh grass_mesh(const TerrainMaps& maps, const TerrainView& view, std::span<const GroundLayer> layers, glm::vec3 scale);

}  // namespace kiln
