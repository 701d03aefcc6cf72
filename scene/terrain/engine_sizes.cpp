#include "scene/terrain/engine_sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {
namespace {

constexpr std::array kUnrealSizes{505, 1009, 2017, 4033, 8129};
constexpr std::array kUnitySizes{33, 65, 129, 257, 513, 1025, 2049, 4097};
constexpr std::array kGodotRegionSizes{64, 128, 256, 512, 1024, 2048};
// Unreal counts a file's bytes in a signed 32-bit integer.
constexpr int kUnrealLargestImage = 32767;
constexpr int kGodotRegionsAcross = 32;
constexpr int kGodotLargestImage = 16384;

struct EngineRules {
  std::string_view name;
  // Of its square tiles, smallest first.
  std::span<const int> sides;
};

EngineRules rules_of(Engine engine) {
  if (engine == Engine::kUnreal) return {"Unreal", kUnrealSizes};
  return engine == Engine::kUnity ? EngineRules{"Unity", kUnitySizes} : EngineRules{"Terrain3D", kGodotRegionSizes};
}

bool is_tile(const EngineRules& rules, Size tile) {
  return tile.width == tile.height && std::ranges::count(rules.sides, tile.width) > 0;
}

[[noreturn]] void refuse_size(const EngineRules& rules, Size size) {
  throw InputError("{} cannot take a size of {} x {}; it takes squares of {} samples, and tiles of those", rules.name,
                   size.width, size.height, fmt::join(rules.sides, ", "));
}

bool shares_edges(Engine engine, const Value& output) {
  return output.has("shared_edges") ? output["shared_edges"].boolean() : engine != Engine::kGodot;
}

void check_tile(Engine engine, const Value& output) {
  if (engine != Engine::kUnreal && shares_edges(engine, output) != (engine == Engine::kUnity)) {
    throw InputError("this engine's tiles {} share their edges", engine == Engine::kUnity ? "always" : "never");
  }
  if (output.has("tile") && !is_tile(rules_of(engine), size_of_pair(output["tile"]))) {
    refuse_size(rules_of(engine), size_of_pair(output["tile"]));
  }
}

// A map that is too large for one tile, or is not square, is cut into square ones.
ExportTiling tile_evenly(Engine engine, Size grid, const Value& output) {
  const EngineRules rules = rules_of(engine);
  const int side = std::min({grid.width, grid.height, rules.sides.back()});
  const Size tile = output.has("tile") ? size_of_pair(output["tile"]) : Size{side, side};
  if (!is_tile(rules, tile)) refuse_size(rules, grid);
  const bool shared_edges = shares_edges(engine, output);
  const int shared = shared_edges ? 1 : 0;
  const int step = tile.width - shared;
  if ((grid.width - shared) % step != 0 || (grid.height - shared) % step != 0) {
    throw InputError("{} cannot take a size of {} x {} in tiles of {}; each side must be a multiple of {}{}",
                     rules.name, grid.width, grid.height, tile.width, step, shared_edges ? ", plus 1" : "");
  }
  return {grid, tile, shared_edges};
}

// World Partition lays tiles side by side, and would repeat the edges that World Composition needs them to share. One
// file suits both, so there are tiles only on request or of necessity.
ExportTiling tile_for_unreal(Size grid, const Value& output) {
  ExportTiling tiling = tile_evenly(Engine::kUnreal, grid, output);
  if (!output.has("tile") && !output.has("shared_edges") && std::max(grid.width, grid.height) <= kUnrealLargestImage) {
    tiling.tile = grid;
  }
  return tiling;
}

Size with_square_cells(const MapGrid& grid) {
  const double rows = std::round(grid.extent.y / grid.spacing().x) + 1;
  return {grid.size.width, static_cast<int>(std::clamp<double>(rows, 2, kMaxTerrainSide))};
}

// Terrain3D slices and pads an image of any size into regions, which do not overlap.
ExportTiling tile_for_godot(const MapGrid& grid, const Value& output) {
  const glm::dvec2 spacing = grid.spacing();
  // No size does better than the nearest whole row.
  if (std::abs(spacing.x / spacing.y - 1) > 1e-3 && grid.size != with_square_cells(grid)) {
    throw InputError("Terrain3D needs square cells, but these are {:.6g} x {:.6g} m; a size of [{}, {}] would do",
                     spacing.x, spacing.y, grid.size.width, with_square_cells(grid).height);
  }
  const int longest = std::max(grid.size.width, grid.size.height);
  const int largest = kGodotRegionSizes.back();
  ExportTiling tiling{grid.size, longest > kGodotLargestImage ? Size{largest, largest} : grid.size};
  if (output.has("tile")) tiling.tile = size_of_pair(output["tile"]);
  if (longest > kGodotRegionsAcross * godot_region_size(tiling)) {
    throw InputError("Terrain3D cannot take a size of {} x {}; it holds {} regions of {} samples a side",
                     grid.size.width, grid.size.height, kGodotRegionsAcross, godot_region_size(tiling));
  }
  return tiling;
}

// One tile of any size, or several of the largest.
Size nearest_square(std::span<const int> tiles, Size wanted) {
  std::vector<int> sides(tiles.begin(), tiles.end());
  while (sides.back() + tiles.back() - 1 <= kMaxTerrainSide) sides.push_back(sides.back() + tiles.back() - 1);
  const int longest = std::max(wanted.width, wanted.height);
  const int side = std::ranges::min(sides, {}, [&](int each) { return std::abs(each - longest); });
  return {side, side};
}

}  // namespace

Engine engine_named(std::string_view preset) {
  if (preset == "unreal") return Engine::kUnreal;
  return preset == "unity" ? Engine::kUnity : Engine::kGodot;
}

ExportTiling tiling_for_engine(Engine engine, const MapGrid& grid, const Value& output) {
  check_tile(engine, output);
  if (engine == Engine::kUnreal) return tile_for_unreal(grid.size, output);
  return engine == Engine::kUnity ? tile_evenly(engine, grid.size, output) : tile_for_godot(grid, output);
}

std::optional<Size> substitute_size(Engine engine, const MapGrid& grid, const Value& output) {
  check_tile(engine, output);
  try {
    tiling_for_engine(engine, grid, output);
    return std::nullopt;
  } catch (const InputError&) {
    return engine == Engine::kGodot ? with_square_cells(grid) : nearest_square(rules_of(engine).sides, grid.size);
  }
}

int godot_region_size(const ExportTiling& tiling) {
  if (tiling.count() > 1) return tiling.tile.width;
  constexpr int kUsualRegionSize = 256;
  const int longest = std::max(tiling.grid.width, tiling.grid.height);
  int side = kUsualRegionSize;
  while (side * kGodotRegionsAcross < longest) side *= 2;
  return side;
}

}  // namespace kiln
