#pragma once

#include "scene/terrain/products.h"

namespace kiln {

Engine engine_named(std::string_view preset);

// How a preset's files cut the grid, given the output's "tile" and "shared_edges". Throws InputError, naming the
// sizes that would do, if the engine cannot take them.
ExportTiling tiling_for_engine(Engine engine, const MapGrid& grid, const Value& output);

// The nearest size that the engine takes, or nothing if it takes the grid's own. Throws InputError if the output is at
// fault whatever the size.
std::optional<Size> substitute_size(Engine engine, const MapGrid& grid, const Value& output);

// The side of the Terrain3D regions that suit a tiling.
int godot_region_size(const ExportTiling& tiling);

}  // namespace kiln
