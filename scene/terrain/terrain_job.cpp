#include "scene/terrain/terrain_job.h"

#include <algorithm>

#include "core/error.h"
#include "core/suggest.h"
#include "scene/input/files.h"
#include "scene/terrain/elevation_import.h"
#include "scene/terrain/engine_sizes.h"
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
     .help = "Samples a side, or [x, z]. By default the imported file's, or else 1025."},
    {.name = "extent",
     .type = Type::kVector2,
     .range = {1e-3, 1e8},
     .unit = "m",
     .help = "From the first sample to the last, or [x, z]. By default the imported file's, or else 4096."},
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

constexpr int kUsualSize = 1025;
constexpr double kUsualExtent = 4096;

Value pair_value(glm::dvec2 pair) { return Value::list({pair.x, pair.y}); }

struct ImportNode {
  std::string name;
  std::string place;
  Value parameters;
  std::unique_ptr<ElevationFile> file;
};

template <class Work>
void at_place(const CheckContext& context, const ImportNode& node, const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    refuse(context, node.place, fmt::format("{}: {}", in_quotes(node.parameters["file"].text()), error.what()));
  }
}

std::vector<ImportNode> open_imports(const Value& nodes, const std::filesystem::path& folder,
                                     const CheckContext& context) {
  std::vector<ImportNode> imports;
  for (const auto& [name, parameters] : nodes.entries()) {
    if (parameters["type"].text() != "import") continue;
    ImportNode& node = imports.emplace_back(ImportNode{name, place_of(place_of("nodes", name), "file"), parameters});
    const std::string written = parameters["file"].text();
    const std::filesystem::path path = find_file(folder, written).value_or(folder / written);
    at_place(context, node, [&] { node.file = open_elevation(path, node.parameters); });
  }
  return imports;
}

// The map follows the first file that has a scale, or else the first file.
Value with_map_of(const std::vector<ImportNode>& imports, Value job, const CheckContext& context) {
  if (imports.empty()) {
    if (!job.has("size")) job = job.with("size", pair_of({kUsualSize, kUsualSize}));
    return job.has("extent") ? job : job.with("extent", pair_value(glm::dvec2(kUsualExtent)));
  }
  const auto scaled =
      std::ranges::find_if(imports, [](const ImportNode& node) { return node.file->cell_metres.has_value(); });
  const ImportNode& leader = scaled == imports.end() ? imports.front() : *scaled;
  const ElevationFile& file = *leader.file;
  if (!job.has("size")) job = job.with("size", pair_of(file.size));
  if (!job.has("extent")) {
    at_place(context, leader, [&] {
      if (!file.cell_metres) throw InputError("{} give the job an \"extent\" in metres", file.why_no_scale);
    });
    job = job.with("extent", pair_value(*file.cell_metres * glm::dvec2(file.size.width - 1, file.size.height - 1)));
  }
  return job.with("georeference", file.georeference);
}

Value with_presets_fitted(const Value& job, const CheckContext& context, const AnnounceResize& announce) {
  const MapGrid grid = MapGrid::of(job, size_of_pair(job["size"]));
  std::vector<Value> outputs = job["outputs"].items();
  for (size_t index = 0; index < outputs.size(); ++index) {
    Value& output = outputs[index];
    if (!output.has("preset") || output.has("size")) continue;
    const std::string preset = output["preset"].text();
    const std::string place = place_of("outputs", index);
    try {
      const std::optional<Size> size = substitute_size(engine_named(preset), grid, output);
      if (!size) continue;
      output = output.with("size", pair_of(*size)).with("tile", {}).with("shared_edges", {});
      announce(fmt::format("{}: the {} preset cannot take a size of {} x {}, so its files are {} x {}", place, preset,
                           grid.size.width, grid.size.height, size->width, size->height));
    } catch (const InputError& error) {
      refuse(context, place_of(place, "preset"), error.what());
    }
  }
  return job.with("outputs", Value::list(outputs));
}

}  // namespace

const Declaration& terrain_job_declaration() { return kJob; }

Value import_terrain_job(const Value& written, const std::filesystem::path& folder, const CheckContext& context,
                         BlobSink& blobs, const AnnounceResize& announce) {
  Value job = check_object(kJob, written, {context.locate});
  const std::vector<ImportNode> imports = open_imports(job["nodes"], folder, context);
  job = with_map_of(imports, job, context);
  if (announce) job = with_presets_fitted(job, context, announce);
  // The graph and the outputs are checked before any time is spent on reading heights.
  const Value settings = TerrainBake(job, context).settings;

  Value grids = Value::object();
  for (const ImportNode& node : imports) {
    at_place(context, node, [&] { grids = grids.with(node.name, import_elevation(*node.file, blobs)); });
  }
  return settings.with("imports", grids);
}

}  // namespace kiln
