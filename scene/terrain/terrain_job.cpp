#include "scene/terrain/terrain_job.h"

#include "core/error.h"
#include "scene/terrain/engine_sizes.h"
#include "scene/terrain/import_nodes.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/families.h"

namespace kiln {
namespace {

constexpr auto kOutputParameters = std::to_array<Parameter>({
    {.name = "node", .type = Type::kNode, .help = "What to write."},
    {.name = "file",
     .type = Type::kText,
     .help = "A name in the output folder, ending in .png, .r16, .raw, .exr, .tif, .glb or .obj."},
    {.name = "preset",
     .type = Type::kChoice,
     .choices = "unreal unity godot",
     .help = "Instead of a file: heights and normals as an engine wants them."},
    {.name = "folder", .type = Type::kText, .help = "Where a preset's files go. By default, the preset's name."},
    {.name = "size",
     .type = Type::kSize,
     .range = {2, kMaxTerrainSide},
     .help = "Resamples a preset's files to this many samples a side, or [x, z]. By default they have the job's size."},
    {.name = "layers",
     .type = Type::kNode,
     .count = Count::kList,
     .help = "The weights of a splat map or of a preset's paint layers. They are scaled to add up to 1."},
    {.name = "color", .type = Type::kNode, .help = "The colour map of a preset or a mesh."},
    {.name = "bits",
     .type = Type::kChoice,
     .choices = "8 16",
     .help = "Stores numbers as 8- or 16-bit integers. By default a .png has 16 bits, and a .tif holds floats."},
    {.name = "range",
     .type = Type::kVector2,
     .unit = "m",
     .help = "Black and white in an 8- or 16-bit file. By default 0 and 1 if all values lie between those, and "
             "otherwise the lowest and the highest."},
    {.name = "tile",
     .type = Type::kSize,
     .range = {2, kMaxTerrainSide},
     .help = "Splits the output into files of this many samples a side."},
    {.name = "shared_edges",
     .type = Type::kBoolean,
     .help = "Whether neighbouring files both hold the samples on their border. By default only those of meshes, "
             "Unreal and Unity do."},
    {.name = "lods",
     .type = Type::kInteger,
     .range = {1, 12},
     .help = "A mesh's levels of detail, each half as fine as the one before."},
});
constexpr Declaration kOutput{"output", "A map, a mesh, or a set of files for a game engine.", kOutputParameters};

constexpr auto kJobParameters = std::to_array<Parameter>({
    {.name = "kind",
     .type = Type::kChoice,
     .fallback = "\"terrain\"",
     .choices = "terrain",
     .help = "The kind of job."},
    {.name = "size",
     .type = Type::kSize,
     .range = {2, kMaxTerrainSide},
     .help = "Samples a side, or [x, z]. By default the imported files', or else 1025."},
    {.name = "extent",
     .type = Type::kVector2,
     .range = {1e-3, 1e8},
     .unit = "m",
     .help = "From the first sample to the last, or [x, z]. By default the imported files', or else 4096."},
    {.name = "origin",
     .type = Type::kVector2,
     .fallback = "[0, 0]",
     .range = {-1e8, 1e8},
     .unit = "m",
     .help = "Where the north-west corner lies in the endless world of noise."},
    {.name = "seed", .type = Type::kInteger, .fallback = "0", .help = "Picks another terrain."},
    {.name = "nodes",
     .type = Type::kVariant,
     .count = Count::kNamed,
     .required = true,
     .family = terrain_node_family,
     .help = "The graph. Nodes refer to each other by these names."},
    {.name = "outputs",
     .type = Type::kObject,
     .count = Count::kList,
     .fallback = "[]",
     .object = &kOutput,
     .help = "The files to write."},
    {.name = "height",
     .type = Type::kNode,
     .help = "The ground in the preview and in renders. By default, the first output of heights."},
    {.name = "color", .type = Type::kNode, .help = "Its colour. By default, the first colour output."},
});
constexpr Declaration kJob{"terrain", "Bakes a graph of nodes into heightmaps, masks, textures and meshes.",
                           kJobParameters};

Value with_usual_map(Value job) {
  constexpr int kUsualSize = 1025;
  constexpr double kUsualExtent = 4096;
  if (!job.has("size")) job = job.with("size", pair_of({kUsualSize, kUsualSize}));
  return job.has("extent") ? job : job.with("extent", Value::list({kUsualExtent, kUsualExtent}));
}

// Gives a preset a size of its own where its engine cannot take the job's.
Value fitted_preset(Value output, const MapGrid& grid, bool is_preview, const std::function<void(std::string)>& warn) {
  const std::string preset = output["preset"].text();
  const Engine engine = engine_named(preset);
  if (!output.has("size")) {
    std::optional<Size> size = engine == Engine::kGodot ? size_for_godot_spacing(grid) : std::nullopt;
    if (size) {
      warn(fmt::format("Terrain3D cannot take cells of {:.4g} m, so the preset's files are {} x {}", grid.spacing().x,
                       size->width, size->height));
    } else if (size = is_preview ? substitute_size(engine, grid, output) : std::nullopt; size) {
      output = output.with("tile", {}).with("shared_edges", {});
      warn(fmt::format("the {} preset cannot take a size of {} x {}, so its files are {} x {}", preset, grid.size.width,
                       grid.size.height, size->width, size->height));
    }
    if (size) output = output.with("size", pair_of(*size));
  }
  check_importer_limits(engine, output.has("size") ? grid.resized(size_of_pair(output["size"])) : grid, output, warn);
  return output;
}

Value with_presets_fitted(const Value& job, const CheckContext& context, const TerrainImportOptions& options) {
  const MapGrid grid = MapGrid::of(job, size_of_pair(job["size"]));
  std::vector<Value> outputs = job["outputs"].items();
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (!outputs[index].has("preset")) continue;
    const std::string place = place_of("outputs", index);
    try {
      outputs[index] = fitted_preset(outputs[index], grid, options.is_preview, [&](const std::string& warning) {
        options.warn(fmt::format("{}: {}", place, warning));
      });
    } catch (const InputError& error) {
      refuse(context, place_of(place, "preset"), error.what());
    }
  }
  return job.with("outputs", Value::list(outputs));
}

}  // namespace

const Declaration& terrain_job_declaration() { return kJob; }

Value import_terrain_job(const Value& written, const std::filesystem::path& folder, const CheckContext& context,
                         BlobSink& blobs, const TerrainImportOptions& options) {
  Value job = check_object(kJob, written, {context.locate});
  ImportNodes imports(job["nodes"], folder, context, options);
  job = with_presets_fitted(imports.empty() ? with_usual_map(job) : imports.with_map(job), context, options);
  // The graph and the outputs are checked before any time is spent on reading heights.
  const TerrainBake bake(job, context);
  return bake.settings.with("imports", imports.read(bake.grid.size, blobs));
}

}  // namespace kiln
