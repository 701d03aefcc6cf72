#include "job/terrain/terrain_job.h"

#include "core/error.h"
#include "job/terrain/import_nodes.h"
#include "job/terrain/include_graphs.h"
#include "job/terrain/line_nodes.h"
#include "job/terrain/scatter_models.h"
#include "scene/stored.h"
#include "scene/terrain/engine_sizes.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {
namespace {

Value with_usual_map(Value job) {
  constexpr int kUsualSize = 1025;
  constexpr double kUsualExtent = 4096;
  if (!job.has("size")) job = job.with("size", pair_of({kUsualSize, kUsualSize}));
  return job.has("extent") ? job : job.with("extent", Value::list({kUsualExtent, kUsualExtent}));
}

// `map` is the part of the job that reads files, once they have had their say.
Value with_map(Value job, const Value& map) {
  for (const char* key : {"size", "extent", "georeference"}) job = job.with(key, map[key]);
  for (const auto& [name, node] : map["nodes"].entries()) {
    if (node.has("size"))
      job = job.with("nodes", job["nodes"].with(name, job["nodes"][name].with("size", node["size"])));
  }
  return job;
}

// Gives a preset a size of its own where its engine cannot take the job's.
TerrainOutput fitted_preset(TerrainOutput output, const MapGrid& grid, bool is_preview,
                            const std::function<void(std::string)>& warn) {
  const std::string preset = *output.preset;
  const GameEngine engine = engine_named(preset);
  if (!output.size) {
    std::optional<Size> size = engine == GameEngine::kGodot ? size_for_godot_spacing(grid) : std::nullopt;
    if (size) {
      warn(fmt::format("Terrain3D cannot take cells of {:.4g} m, so the preset's files are {} x {}", grid.spacing().x,
                       size->width, size->height));
    } else if (size = is_preview ? substitute_size(engine, grid, output) : std::nullopt; size) {
      output.tile.reset();
      output.shared_edges.reset();
      warn(fmt::format("the {} preset cannot take a size of {} x {}, so its files are {} x {}", preset, grid.size.width,
                       grid.size.height, size->width, size->height));
    }
    output.size = size;
  }
  check_importer_limits(engine, output.size ? grid.resized(*output.size) : grid, output, warn);
  return output;
}

Value with_presets_fitted(const Value& job, const CheckContext& context, const TerrainImportOptions& options) {
  const MapGrid grid = MapGrid::of(job, size_of_pair(job["size"]));
  auto outputs = from_stored<std::vector<TerrainOutput>>(job["outputs"]);
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (!outputs[index].preset) continue;
    const std::string place = place_of("outputs", index);
    try {
      outputs[index] = fitted_preset(outputs[index], grid, options.is_preview, [&](const std::string& warning) {
        options.warn(fmt::format("{}: {}", place, warning));
      });
    } catch (const InputError& error) {
      refuse(context, place_of(place, "preset"), error.what());
    }
  }
  return job.with("outputs", to_stored(outputs));
}

// Ground that has no colour or layers of its own takes those of the graph that it comes from.
Value with_included_paint(const Value& job, const FlatTerrainJob& flat) {
  const TerrainBake bake(job, flat.context());
  if (bake.color || job.has("layers") || !bake.height) return job;
  const Value paint = flat.paint_of(bake.graph[*bake.height].name);
  return job.with("color", paint["color"]).with("layers", paint["layers"]);
}

}  // namespace

Value import_terrain_job(const Value& written, const std::filesystem::path& folder, const CheckContext& own_context,
                         BlobSink& blobs, const TerrainImportOptions& options) {
  const FlatTerrainJob flat(written, folder, own_context, options);
  const CheckContext& context = flat.context();
  Value job = check_object(terrain_job_declaration(), flat.job(), {context.locate});

  const Value asked = ImportNodes::part_of(job);
  std::optional<ImportNodes> opened;
  const auto imports = [&]() -> ImportNodes& {
    return opened ? *opened : opened.emplace(asked["nodes"], folder, context, options);
  };
  const Value map = options.remember(asked, "map", [&] {
    return imports().with_stamp_sizes(imports().empty() ? with_usual_map(asked) : imports().with_map(asked));
  });
  job = with_presets_fitted(with_map(job, map), context, options);
  job = with_included_paint(with_lines_read(job, folder, context, options), flat);
  // The graph and the outputs are checked before any time is spent on reading heights.
  const TerrainBake bake(job, context);
  return with_scatter_models(bake, folder, context, blobs, options)
      .with("imports", options.remember(asked, "heights", [&] { return imports().read(bake.grid.size, blobs); }));
}

}  // namespace kiln
