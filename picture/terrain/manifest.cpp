#include "picture/terrain/manifest.h"

#include <nlohmann/json.hpp>

#include "core/text.h"
#include "scene/stored.h"
#include "scene/terrain/engine_sizes.h"

namespace kiln {
namespace {

using Json = nlohmann::ordered_json;

// The keys that later bakes read back.
constexpr const char* kContentKey = "content";
constexpr const char* kFilesKey = "files";
constexpr const char* kTilesKey = "tiles";
constexpr const char* kOutputKey = "output";
constexpr const char* kChecksumsKey = "checksums";
constexpr const char* kOutputsKey = "outputs";
constexpr const char* kPreviewChecksumKey = "preview_checksum";
constexpr const char* kOtherBakesKey = "other_bakes";
constexpr const char* kMeshContent = "mesh";

constexpr int kManifestVersion = 1;
constexpr double kCentimetres = 100;
// At a Z scale of 100, a landscape's 16 bits span 512 m, centred on its location.
constexpr double kUnrealSpan = 512;

Json pair(glm::dvec2 values) { return {values.x, values.y}; }

Json unreal_settings(const MapGrid& grid, const ExportTiling& tiling, glm::dvec2 range) {
  Json settings{{"x_scale", grid.spacing().x * kCentimetres},
                {"y_scale", grid.spacing().y * kCentimetres},
                {"z_scale", (range.y - range.x) * kCentimetres / kUnrealSpan},
                {"z_location", (range.x + range.y) / 2 * kCentimetres}};
  if (tiling.count() > 1) settings["importer"] = tiling.shared_edges ? "World Composition" : "World Partition";
  return settings;
}

Json unity_settings(const MapGrid& grid, const ExportTiling& tiling, glm::dvec2 range) {
  const glm::dvec2 tile = grid.spacing() * static_cast<double>(tiling.tile.width - 1);
  return {{"resolution", tiling.tile.width},
          {"depth", 16},
          {"byte_order", "Windows"},
          {"flip_vertically", false},
          {"terrain_size", {tile.x, range.y - range.x, tile.y}},
          {"total_size", {grid.extent.x, range.y - range.x, grid.extent.y}},
          {"position_y", range.x}};
}

Json godot_settings(const MapGrid& grid, const ExportTiling& tiling) {
  const GodotLayout layout(tiling);
  Json settings{{"vertex_spacing", grid.spacing().x},
                {"region_size", layout.region_size},
                {"import_position", {layout.corner.x, layout.corner.y}},
                {"import_scale", 1},
                {"height_offset", 0}};
  for (int tile = 0; tiling.count() > 1 && tile < tiling.count(); ++tile) {
    const Rect rect = tiling.rect(tile);
    settings["tile_positions"].push_back({layout.corner.x + rect.x, layout.corner.y + rect.y});
  }
  return settings;
}

const char* content_name(const Product& product) {
  constexpr std::array kNames{"numbers", "colors", "normals", "normals", "weights",
                              "control", "points", "model",   "lines"};
  return product.is_mesh() ? kMeshContent : kNames.at(static_cast<size_t>(product.content));
}

Json describe(const Product& product, const MapGrid& grid, const NodeRanges& ranges) {
  Json entry{{kContentKey, content_name(product)}, {kFilesKey, product.files()}};
  if (product.layer_channels > 0) {
    const auto layers = std::span(product.source_names).subspan(product.first_layer);
    entry["layers"] = layers.first(std::min<size_t>(product.layer_channels, layers.size()));
  } else {
    entry["node"] = product.source_names[0];
  }
  if (product.content == ProductContent::kModel) entry["variant"] = product.variant;
  if (product.resized) entry["size"] = {grid.size.width, grid.size.height};
  if (const ExportTiling& tiling = product.tiling; tiling.count() > 1) {
    entry[kTilesKey] = {tiling.columns(), tiling.rows()};
    entry["tile_size"] = {tiling.tile.width, tiling.tile.height};
    entry["shared_edges"] = tiling.shared_edges;
  }
  const std::optional<glm::dvec2> range = encoded_range(product, ranges);
  if (range) entry["range"] = pair(*range);
  if (product.content != ProductContent::kNumbers) return entry;
  if (product.engine == GameEngine::kUnreal) entry["unreal"] = unreal_settings(grid, product.tiling, *range);
  if (product.engine == GameEngine::kUnity) entry["unity"] = unity_settings(grid, product.tiling, *range);
  if (product.engine == GameEngine::kGodot) entry["godot"] = godot_settings(grid, product.tiling);
  return entry;
}

}  // namespace

ManifestOutput ManifestOutput::from_stored(const Value& stored) {
  ManifestOutput output{
      .is_mesh = stored[kContentKey] == kMeshContent, .is_tiled = stored.has(kTilesKey), .whole = stored};
  FieldReader reader(stored);
  reader.optional(kOutputKey, output.name);
  reader.optional(kFilesKey, output.files);
  reader.optional(kChecksumsKey, output.checksums);
  output.checksums.resize(output.files.size());
  return output;
}

Value ManifestOutput::to_stored() const {
  return whole.with(kFilesKey, kiln::to_stored(files)).with(kChecksumsKey, kiln::to_stored(checksums));
}

ManifestBake ManifestBake::from_stored(const Value& stored) {
  ManifestBake bake{.whole = stored.with(kOtherBakesKey, {}).with(kPreviewChecksumKey, {})};
  FieldReader reader(stored);
  // It comes from job_metadata().
  reader.optional("job", bake.job);
  reader.required(kOutputsKey, bake.outputs);
  return bake;
}

Value ManifestBake::to_stored() const { return whole.with(kOutputsKey, kiln::to_stored(outputs)); }

Manifest parse_manifest(std::string_view text) {
  const Value stored = Value::parse(text);
  FieldReader reader(stored);
  for (Value unread; const char* key : {"version", "size", "extent", "spacing", "origin", "seed"})
    reader.required(key, unread);
  Manifest manifest;
  reader.optional(kOtherBakesKey, manifest.bakes);
  reader.optional(kPreviewChecksumKey, manifest.preview_checksum);
  manifest.bakes.push_back(ManifestBake::from_stored(stored));
  return manifest;
}

std::optional<glm::dvec2> encoded_range(const Product& product, const NodeRanges& ranges) {
  if (!product.is_quantized()) return {};
  if (product.range) return product.range;
  const glm::dvec2 found = ranges.at(product.sources[0]);
  // A mask keeps its meaning, instead of being stretched.
  if (found.x >= 0 && found.y <= 1) return glm::dvec2(0, 1);
  return glm::dvec2(found.x, found.y > found.x ? found.y : found.x + std::max(std::abs(found.x), 1.0));
}

std::string manifest_text(const TerrainBake& bake, const NodeRanges& ranges, const Metadata& metadata,
                          Checksums checksums, const std::vector<ManifestBake>& other_bakes) {
  const MapGrid& grid = bake.grid;
  Json manifest{{"version", kManifestVersion}, {"size", {grid.size.width, grid.size.height}},
                {"extent", pair(grid.extent)}, {"spacing", pair(grid.spacing())},
                {"origin", pair(grid.origin)}, {"seed", bake.seed}};
  for (const auto& [key, value] : metadata) manifest[lower_case(key)] = value;
  if (bake.height) manifest["height_range"] = pair(ranges.at(*bake.height));
  Json& outputs = manifest[kOutputsKey] = Json::array();
  for (const Product& product : bake.products) {
    Json entry = describe(product, grid.resized(product.tiling.grid), ranges);
    entry[kOutputKey] = product.output_name;
    for (const std::string& file : product.files()) entry[kChecksumsKey].push_back(checksums[file]);
    outputs.push_back(std::move(entry));
  }
  manifest[kPreviewChecksumKey] = checksums[std::string(kPreviewFile)];
  for (const ManifestBake& other : other_bakes) manifest[kOtherBakesKey].emplace_back(other.to_stored().json());
  return manifest.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace kiln
