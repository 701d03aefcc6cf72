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
// Terrain Tools clamps a terrain's width and length to this many metres.
constexpr double kUnityLargestExtent = 100000;
// Terrain3D has this many regions on each side of the origin, and clamps an import's position and the metres between
// vertices.
constexpr int kGodotRegionsFromOrigin = 16;
constexpr int kGodotFarthestPosition = 8192;
constexpr double kGodotLeastSpacing = 0.25;
constexpr double kGodotMostSpacing = 100;
constexpr int kGodotLargestImage = 16384;

struct EngineRules {
  std::string_view name;
  // Of its square tiles, smallest first.
  std::span<const int> sides;
};

EngineRules rules_of(GameEngine engine) {
  if (engine == GameEngine::kUnreal) return {"Unreal", kUnrealSizes};
  return engine == GameEngine::kUnity ? EngineRules{"Unity", kUnitySizes} : EngineRules{"Terrain3D", kGodotRegionSizes};
}

bool is_tile(const EngineRules& rules, Size tile) {
  return tile.width == tile.height && std::ranges::count(rules.sides, tile.width) > 0;
}

[[noreturn]] void refuse_size(const EngineRules& rules, Size size) {
  throw InputError("{} cannot take a size of {} x {}; it takes squares of {} samples, and tiles of those", rules.name,
                   size.width, size.height, fmt::join(rules.sides, ", "));
}

bool shares_edges(GameEngine engine, const TerrainOutput& output) {
  return output.shared_edges.value_or(engine != GameEngine::kGodot);
}

void check_tile(GameEngine engine, const TerrainOutput& output) {
  if (engine != GameEngine::kUnreal && shares_edges(engine, output) != (engine == GameEngine::kUnity)) {
    throw InputError("this engine's tiles {} share their edges", engine == GameEngine::kUnity ? "always" : "never");
  }
  if (output.tile && !is_tile(rules_of(engine), *output.tile)) {
    refuse_size(rules_of(engine), *output.tile);
  }
}

// A map that is too large for one tile, or is not square, is cut into square ones.
ExportTiling tile_evenly(GameEngine engine, Size grid, const TerrainOutput& output) {
  const EngineRules rules = rules_of(engine);
  const int side = std::min({grid.width, grid.height, rules.sides.back()});
  const Size tile = output.tile.value_or(Size{side, side});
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
ExportTiling tile_for_unreal(Size grid, const TerrainOutput& output) {
  ExportTiling tiling = tile_evenly(GameEngine::kUnreal, grid, output);
  if (!output.tile && !output.shared_edges.has_value() && std::max(grid.width, grid.height) <= kUnrealLargestImage) {
    tiling.tile = grid;
  }
  return tiling;
}

Size with_square_cells(const MapGrid& grid) {
  const double rows = std::round(grid.extent.y / grid.spacing().x) + 1;
  return {grid.size.width, static_cast<int>(std::clamp<double>(rows, 2, kMaxTerrainSide))};
}

// Terrain3D slices and pads an image of any size into regions, which do not overlap.
ExportTiling tile_for_godot(const MapGrid& grid, const TerrainOutput& output) {
  const glm::dvec2 spacing = grid.spacing();
  // No size does better than the nearest whole row.
  if (std::abs(spacing.x / spacing.y - 1) > 1e-3 && grid.size != with_square_cells(grid)) {
    throw InputError("Terrain3D needs square cells, but these are {:.6g} x {:.6g} m; a size of [{}, {}] would do",
                     spacing.x, spacing.y, grid.size.width, with_square_cells(grid).height);
  }
  if (output.tile) return {grid.size, *output.tile};
  const bool fits = std::max(grid.size.width, grid.size.height) <= kGodotLargestImage;
  return {grid.size, fits ? grid.size : Size{kGodotLargestImage, kGodotLargestImage}};
}

// Whether the files along one axis can all be imported, if the first is put at `start`.
bool godot_reaches(int start, int samples, int tile, int region_size) {
  return start + samples <= kGodotRegionsFromOrigin * region_size &&
         start + (samples - 1) / tile * tile <= kGodotFarthestPosition;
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

GameEngine engine_named(std::string_view preset) {
  if (preset == "unreal") return GameEngine::kUnreal;
  return preset == "unity" ? GameEngine::kUnity : GameEngine::kGodot;
}

ExportTiling tiling_for_engine(GameEngine engine, const MapGrid& grid, const TerrainOutput& output) {
  check_tile(engine, output);
  if (engine == GameEngine::kUnreal) return tile_for_unreal(grid.size, output);
  return engine == GameEngine::kUnity ? tile_evenly(engine, grid.size, output) : tile_for_godot(grid, output);
}

std::optional<Size> substitute_size(GameEngine engine, const MapGrid& grid, const TerrainOutput& output) {
  check_tile(engine, output);
  try {
    tiling_for_engine(engine, grid, output);
    return std::nullopt;
  } catch (const InputError&) {
    return engine == GameEngine::kGodot ? with_square_cells(grid) : nearest_square(rules_of(engine).sides, grid.size);
  }
}

std::optional<Size> size_for_godot_spacing(const MapGrid& grid) {
  const double spacing = grid.spacing().x;
  if (spacing >= kGodotLeastSpacing && spacing <= kGodotMostSpacing) return {};
  const double cells = spacing < kGodotLeastSpacing ? std::floor(grid.extent.x / kGodotLeastSpacing)
                                                    : std::ceil(grid.extent.x / kGodotMostSpacing);
  return with_square_cells(grid.resized({static_cast<int>(std::clamp<double>(cells + 1, 2, kMaxTerrainSide)), 2}));
}

void check_importer_limits(GameEngine engine, const MapGrid& grid, const TerrainOutput& output,
                           const std::function<void(std::string warning)>& warn) {
  if (engine == GameEngine::kUnity && std::max(grid.extent.x, grid.extent.y) > kUnityLargestExtent) {
    warn(fmt::format("Unity's Terrain Tools makes a terrain of at most {} m a side, so this one will be shrunk",
                     kUnityLargestExtent));
  }
  if (engine != GameEngine::kGodot) return;
  if (size_for_godot_spacing(grid)) {
    throw InputError("Terrain3D takes cells of {} to {} m, but these are {:.6g} m", kGodotLeastSpacing,
                     kGodotMostSpacing, grid.spacing().x);
  }
  const ExportTiling tiling = tiling_for_engine(engine, grid, output);
  const GodotLayout layout(tiling);
  if (!godot_reaches(layout.corner.x, grid.size.width, tiling.tile.width, layout.region_size) ||
      !godot_reaches(layout.corner.y, grid.size.height, tiling.tile.height, layout.region_size)) {
    throw InputError("Terrain3D's importer cannot place {} x {} samples{}; it takes {} a side at most", grid.size.width,
                     grid.size.height, output.tile ? " in such small tiles" : "", 2 * kGodotLargestImage);
  }
}

// What fits at the origin needs no position typed in.
GodotLayout::GodotLayout(const ExportTiling& tiling) {
  constexpr int kUsualRegionSize = 256;
  const int longest = std::max(tiling.grid.width, tiling.grid.height);
  region_size = tiling.count() > 1 ? std::min(tiling.tile.width, kGodotRegionSizes.back()) : kUsualRegionSize;
  while (tiling.count() == 1 && region_size * kGodotRegionsFromOrigin < longest) region_size *= 2;
  const auto start = [&](int samples, int tile) {
    if (godot_reaches(0, samples, tile, region_size)) return 0;
    return -std::min(kGodotRegionsFromOrigin * region_size, kGodotFarthestPosition);
  };
  corner = {start(tiling.grid.width, tiling.tile.width), start(tiling.grid.height, tiling.tile.height)};
}

}  // namespace kiln
