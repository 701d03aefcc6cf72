#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/output_id.h"
#include "scene/terrain/node_graph.h"

namespace kiln {

enum class TerrainFormat : uint8_t { kPng, kRaw, kExr, kGeoTiff, kGlb, kObj, kCsv, kGeoJson, kGodotScene };
enum class GameEngine : uint8_t { kNone, kUnreal, kUnity, kGodot };

enum class ProductContent : uint8_t {
  kNumbers,
  kColors,
  kNormals,
  kNormalsOfHeights,  // computed from the source
  kWeights,           // of some of the sources, scaled so that those of all add up to full weight
  kControl,           // Terrain3D's control map, of the two heaviest sources
  kPoints,            // of a scatter node, with its model if the format can hold one
  kModel,             // one variant of a scatter node's model
  kLines,
  kWater,
};

// One entry of a checked job's "outputs".
struct TerrainOutput {
  std::optional<std::string> node, file, preset, folder, color;
  std::optional<Size> size, tile;
  std::optional<std::vector<std::string>> layers, points;
  std::optional<int> bits, lods;
  // Empty, or the values of black and white.
  std::vector<double> range;
  std::optional<bool> shared_edges;

  static void fields(auto& self, auto& io) {
    io.optional("node", self.node);
    io.optional("file", self.file);
    io.optional("preset", self.preset);
    io.optional("folder", self.folder);
    io.optional("color", self.color);
    io.optional("size", self.size);
    io.optional("tile", self.tile);
    io.optional("layers", self.layers);
    io.optional("points", self.points);
    io.optional("bits", self.bits);
    io.optional("lods", self.lods);
    io.optional("range", self.range);
    io.optional("shared_edges", self.shared_edges);
  }
};

// The files of a product cut the grid into these pieces.
struct ExportTiling {
  Size grid;
  Size tile;
  // Neighbours have a row or a column of samples in common.
  bool shared_edges = false;

  int columns() const { return cells().columns(); }
  int rows() const { return cells().rows(); }
  int count() const { return cells().count(); }
  Rect rect(int index) const;

 private:
  Tiling cells() const;
};

// One map or mesh of a bake, in one file or one for each tile.
struct Product {
  // Of the output that asked for it: its place in the job, and its file or its preset's folder.
  std::string place;
  std::string output_name;
  // Relative to the bake's folder.
  std::string stem;
  std::string extension;
  TerrainFormat format = TerrainFormat::kPng;
  ProductContent content = ProductContent::kNumbers;
  GameEngine engine = GameEngine::kNone;
  std::vector<NodePort> sources;
  // As the user named them.
  std::vector<std::string> source_names;
  ExportTiling tiling;
  // Whether its grid is not the bake's own.
  bool resized = false;
  // Of a map of numbers that is stored as integers: 8 or 16.
  int bits = 0;
  // The values of its black and white, if the user chose them.
  std::optional<glm::dvec2> range;
  int first_layer = 0;
  int layer_channels = 0;
  int levels_of_detail = 1;
  // The stem of the product that is a mesh's colour map.
  std::string texture_stem;
  // Of a model.
  int variant = 0;

  bool is_scattered() const { return content == ProductContent::kPoints || content == ProductContent::kModel; }
  bool is_mesh() const { return (format == TerrainFormat::kGlb || format == TerrainFormat::kObj) && !is_scattered(); }
  bool is_quantized() const { return bits > 0; }
  // What follows the stem in the name of a tile's file.
  std::string tile_suffix(int tile) const;
  std::string file(int tile, int level = 0) const;
  // Of an OBJ file with a colour map.
  std::string material_file(int tile) const { return stem + tile_suffix(tile) + ".mtl"; }
  std::vector<std::string> files() const;
  // The plan's output that holds the sources. Products with equal ids share it.
  OutputId output_id() const;
};

// Whether a path is relative, climbs out of no folder, and has no control code or backslash.
bool stays_in_folder(std::string_view path);

inline constexpr std::string_view kPreviewFile = "preview.png";
inline constexpr std::string_view kManifestFile = "manifest.json";
// Holds a bake's files until all of them are written.
inline constexpr std::string_view kStagingFolder = ".kiln-bake";

// What a checked job's "outputs" ask for. Throws InputError if an engine cannot take it or two files would collide.
std::vector<Product> list_products(const Value& outputs, const NodeGraph& graph, const MapGrid& grid,
                                   const CheckContext& context);

}  // namespace kiln
