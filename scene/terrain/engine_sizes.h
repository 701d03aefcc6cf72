#pragma once

#include "scene/terrain/products.h"

namespace kiln {

GameEngine engine_named(std::string_view preset);

// How a preset's files cut the grid, given the output's "tile" and "shared_edges". Throws InputError, naming the
// sizes that would do, if the engine cannot take them.
ExportTiling tiling_for_engine(GameEngine engine, const MapGrid& grid, const TerrainOutput& output);

// The nearest size that the engine takes, or nothing if it takes the grid's own. Throws InputError if the output is at
// fault whatever the size.
std::optional<Size> substitute_size(GameEngine engine, const MapGrid& grid, const TerrainOutput& output);

// The nearest size whose cells Terrain3D can space out, or nothing if it can the grid's own.
std::optional<Size> size_for_godot_spacing(const MapGrid& grid);

// Throws InputError if an engine's importer cannot take a preset, and warns if it needs help. These limits are apart
// from tiling_for_engine(), which must also take the jobs that a farm holds from earlier releases.
void check_importer_limits(GameEngine engine, const MapGrid& grid, const TerrainOutput& output,
                           const std::function<void(std::string warning)>& warn);

// How Terrain3D's importer takes a tiling.
struct GodotLayout {
  explicit GodotLayout(const ExportTiling& tiling);

  int region_size = 0;
  // The position of the first sample, in samples.
  glm::ivec2 corner{};
};

}  // namespace kiln
