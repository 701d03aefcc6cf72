#pragma once

#include <filesystem>

#include "core/raster.h"
#include "picture/formats/metadata.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {

// One file of a product.
struct MapFile {
  const Product& product;
  const Raster& raster;
  // The part of the raster that it holds.
  Rect rect;
  std::filesystem::path path;
  const Metadata& metadata;
  // The values of black and white, if it is quantized.
  glm::dvec2 range{};
};

void write_png_map(const MapFile& file);
void write_raw_map(const MapFile& file);
void write_exr_map(const MapFile& file);
void write_geotiff_map(const MapFile& file, const TerrainBake& bake);

// Writes every level of detail of one tile. The product's colour map, if it has one, must be written already.
void write_mesh_tile(const Product& product, int tile, const Raster& heights, const MapGrid& grid,
                     const std::filesystem::path& folder);

// The centre lines or outlines of a node, as CSV or GeoJSON.
void write_lines(const Product& product, const Raster& list, const TerrainBake& bake,
                 const std::filesystem::path& folder);

}  // namespace kiln
