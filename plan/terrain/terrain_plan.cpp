#include <algorithm>

#include "core/error.h"
#include "core/output_id.h"
#include "plan/plan.h"
#include "plan/terrain/graph_planner.h"
#include "scene/terrain/unbounded_roads.h"

namespace kiln {
namespace {

constexpr int kPreviewCells = 1024;

std::vector<std::vector<NodePort>> shown_nodes(const TerrainBake& bake) {
  std::vector<std::vector<NodePort>> wanted;
  if (bake.height) wanted.push_back({*bake.height});
  if (bake.color) wanted.push_back({*bake.color});
  return wanted;
}

// A grey node serves as a colour map too.
int as_color(ProgramBuilder& program, int step) {
  return program.apply_written("color", Value::object({{"type", "adjust"}}), {{"input", step}}, 3);
}

class BakePlanner {
 public:
  BakePlanner(const TerrainBake& bake, const PlanOptions& options)
      : bake_(bake), stages_(plan_, options), planner_(bake, stages_, wanted_nodes(bake)) {}

  Plan finish() && {
    for (const Product& product : bake_.products) {
      deliver(product.output_id(),
              product.content == ProductContent::kNormalsOfHeights ? normal_map(product) : sources_of(product));
    }
    for (const NodePort port : bake_.measured_nodes()) deliver_range(port);
    if (!bake_.model_blobs.empty()) {
      const Tiling blobs{{static_cast<int>(bake_.model_blobs.size()), 1}, {1, 1}};
      deliver(models_output(), stages_.add({.label = "models", .tiling = blobs, .given_tiles = bake_.model_blobs}));
    }
    deliver({OutputKind::kPreview}, preview());
    for (const Product& road : unbounded_roads(bake_.graph)) {
      if (planner_.has_planned(road.sources[0].node)) deliver(road.output_id(), sources_of(road));
    }
    return std::move(plan_);
  }

 private:
  static std::vector<std::vector<NodePort>> wanted_nodes(const TerrainBake& bake) {
    std::vector<std::vector<NodePort>> wanted = shown_nodes(bake);
    for (const Product& product : bake.products) {
      if (std::ranges::count(wanted, product.sources) == 0) wanted.push_back(product.sources);
    }
    return wanted;
  }

  void deliver(const OutputId& id, int stage) {
    if (std::ranges::count(plan_.outputs, id, &PlanOutput::id) == 0) plan_.outputs.push_back({id, stage});
  }

  void deliver_range(NodePort port) {
    deliver(range_output(port),
            stages_.range({planner_.stack({port}, bake_.grid.size)}, "range of " + planner_.label(port)));
  }

  // Resampling stays within a node's range, so that need not be measured again.
  int sources_of(const Product& product) {
    if (product.content == ProductContent::kLines || product.is_scattered())
      return planner_.field(product.sources[0], bake_.grid.size).stage;
    StoredField stacked{.stage = planner_.stack(product.sources, bake_.grid.size), .channels = 0};
    for (const NodePort port : product.sources) stacked.channels += channels_of(bake_.graph[port].signal);
    const std::string label = planner_.label(product.sources.front());
    if (product.content == ProductContent::kNumbers || product.content == ProductContent::kNormalsOfHeights)
      return stages_.resample_heights(stacked, product.tiling.grid, label).stage;
    return stages_.resample(stacked, product.tiling.grid, label).stage;
  }

  int normal_map(const Product& product) {
    ProgramBuilder program(bake_.grid.resized(product.tiling.grid));
    const int height = program.load({sources_of(product)}, 1);
    const Value normal =
        Value::object({{"type", "normal"}, {"green", product.engine == GameEngine::kUnreal ? "down" : "up"}});
    return stages_.add(program.finish({program.apply_written("normal", normal, {{"input", height}}, 3)}, "normal map"));
  }

  // A small picture with square pixels, in linear colour.
  int preview() {
    const MapGrid& grid = bake_.grid;
    const double pixel =
        std::max({grid.extent.x / kPreviewCells, grid.extent.y / kPreviewCells, grid.spacing().x, grid.spacing().y});
    ProgramBuilder program(grid.resized(grid.coarsened(pixel)));
    const auto shrunk = [&](NodePort port) {
      const StoredField field{planner_.stack({port}, grid.size), 0, channels_of(bake_.graph[port].signal)};
      return program.load(stages_.resample(field, program.grid().size, "preview"), 1);
    };
    const auto apply = [&](const Value& written, const ProgramBuilder::Wires& wires, int channels) {
      return program.apply_written("preview", written, wires, channels);
    };
    int picture = 0;
    if (bake_.height) {
      const int shade = apply(Value::object({{"type", "hillshade"}}), {{"input", shrunk(*bake_.height)}}, 1);
      // Squaring roughly undoes the sRGB curve, which would wash the shading out.
      const int contrasted = apply(Value::object({{"type", "multiply"}}), {{"a", shade}, {"b", shade}}, 1);
      const int light =
          apply(Value::object({{"type", "adjust"}, {"scale", 1.25}, {"offset", bake_.color ? 0.3 : 0.08}}),
                {{"input", contrasted}}, 1);
      const int paint = bake_.color
                            ? shrunk(*bake_.color)
                            : apply(Value::object({{"type", "color"}, {"color", glm::vec3(0.56, 0.54, 0.5)}}), {}, 3);
      picture = apply(Value::object({{"type", "multiply"}}), {{"a", light}, {"b", paint}}, 3);
    } else {
      picture = as_color(program, shrunk(bake_.color.value_or(bake_.products.front().sources.front())));
    }
    return stages_.add(program.finish({picture}, "preview"));
  }

  const TerrainBake& bake_;
  Plan plan_;
  StageList stages_;
  GraphPlanner planner_;
};

}  // namespace

Plan plan_terrain(const Value& settings, const PlanOptions& options) {
  const TerrainBake bake(settings);
  return BakePlanner(bake, options).finish();
}

}  // namespace kiln
