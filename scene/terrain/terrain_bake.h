#pragma once

#include <map>
#include <optional>

#include "core/output_id.h"
#include "scene/terrain/products.h"

namespace kiln {

// A terrain's settings are its job, with what it imports.
const Declaration& terrain_job_declaration();

// The heights that an import node's files gave.
struct ImportedGrid {
  Size size;
  bool has_voids = false;
  // A tile with the lowest and the highest, unless there are voids.
  std::optional<Hash> range;
  std::vector<Hash> tiles;

  static void fields(auto& self, auto& io) {
    io.required("size", self.size);
    io.required("voids", self.has_voids);
    io.optional("range", self.range);
    io.required("tiles", self.tiles);
  }
};

// Where on Earth the imported files lie.
struct StoredGeoreference {
  std::string wkt;
  // GDAL's six terms, for a grid of this size.
  std::vector<double> transform;
  Size size;

  static void fields(auto& self, auto& io) {
    io.required("wkt", self.wkt);
    io.required("transform", self.transform);
    io.required("size", self.size);
  }
};

// The triangles of a scattered model that take one material. They are in metres, with y up and the foot at the origin.
struct ModelPart {
  Hash mesh;
  // A checked member of the material family, whose pictures are named by Bitmap blob.
  Value material;

  static void fields(auto& self, auto& io) {
    io.required("mesh", self.mesh);
    io.required("material", self.material);
  }
};

using ModelVariants = std::vector<std::vector<ModelPart>>;

// A terrain's settings, checked as a whole. The planner and the delivery both work from this.
//
// Settings are the checked job, in which "size" and "extent" are always present, with its "imports", its
// "georeference", and the "models" and "model_blobs" of its scatter nodes if a file or a render needs those.
struct TerrainBake {
  // Throws InputError.
  explicit TerrainBake(const Value& job_settings, const CheckContext& context = {});

  // The nodes whose range the files or the manifest need.
  std::vector<NodePort> measured_nodes() const;

  Value settings;
  MapGrid grid;
  NodeGraph graph;
  std::vector<Product> products;
  int64_t seed = 0;
  // By the names of their nodes.
  std::map<std::string, ImportedGrid> imports;
  std::optional<StoredGeoreference> georeference;
  // What the preview and a render show.
  std::optional<NodePort> height;
  std::optional<NodePort> color;
  std::vector<int> shown_nodes;
  std::vector<NodePort> scatters;
  // By the names of their nodes.
  std::map<std::string, ModelVariants> models;
  // Their meshes and pictures.
  std::vector<Hash> model_blobs;
};

inline constexpr int kMaxTerrainSide = 65537;
inline constexpr int kImportTileSide = 512;

inline OutputId range_output(NodePort port) {
  return {.kind = OutputKind::kRange, .node = port.node, .result = port.result};
}

// Its tiles are the model blobs.
inline OutputId models_output() { return {.kind = OutputKind::kMap, .map = "models"}; }

}  // namespace kiln
