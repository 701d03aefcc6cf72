#pragma once

#include <optional>

#include "core/output_id.h"
#include "scene/terrain/products.h"

namespace kiln {

// A terrain's settings are its job, with what it imports.
const Declaration& terrain_job_declaration();

// A terrain's settings, checked as a whole. The planner and the delivery both work from this.
//
// Settings are the checked job, in which "size" and "extent" are always present, and two more keys:
//   "imports"       for each import node, its grid's "size", whether it has "voids", its "tiles", and the
//                   tile that holds its "range"
//   "georeference"  if an imported file had one: its "wkt", and the "transform" (as GDAL's) of a grid of "size"
struct TerrainBake {
  // Throws InputError.
  explicit TerrainBake(const Value& job_settings, const CheckContext& context = {});

  // The nodes whose range the files or the manifest need.
  std::vector<NodePort> measured_nodes() const;

  Value settings;
  MapGrid grid;
  NodeGraph graph;
  std::vector<Product> products;
  // What the preview and a render show.
  std::optional<NodePort> height;
  std::optional<NodePort> color;
};

inline constexpr int kMaxTerrainSide = 65537;
inline constexpr int kImportTileSide = 512;

inline OutputId range_output(NodePort port) {
  return {.kind = OutputKind::kRange, .node = port.node, .result = port.result};
}

}  // namespace kiln
