#pragma once

#include <filesystem>
#include <map>

#include "core/raster.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/support/scatter_point.h"

namespace kiln {

// A file of a scatter node's points, of its model, or of both.
class ScatterFile {
 public:
  // `rasters` has all the outputs of the bake's plan.
  ScatterFile(const TerrainBake& bake, const Product& product, const std::map<OutputId, Raster>& rasters)
      : bake_(bake), product_(product), rasters_(rasters) {}

  void write(const std::filesystem::path& folder) const;

 private:
  const GraphNode& node() const { return bake_.graph[product_.sources[0]]; }
  const Raster& list() const { return rasters_.at(product_.output_id()); }
  // Of a preset.
  const Product& heights() const;

  // The points of one of the list's tiles, where the product's engine has its ground.
  std::vector<ScatterPoint> read(int tile) const;
  void stand_on_heights(std::vector<ScatterPoint>& points) const;
  std::vector<std::vector<ScatterPoint>> read_by_variant() const;

  void write_csv(const std::filesystem::path& path) const;
  void write_unreal_table(const std::filesystem::path& path) const;
  void write_godot_scene(const std::filesystem::path& path) const;
  void write_glb(const std::filesystem::path& path) const;

  const TerrainBake& bake_;
  const Product& product_;
  const std::map<OutputId, Raster>& rasters_;
};

}  // namespace kiln
