#include "plan/terrain_inputs.h"

#include <fmt/ranges.h>

#include "plan/terrain/graph_planner.h"

namespace kiln {
namespace {

// Windows move in steps of this many samples, so that nearby frames share them.
constexpr int kWindowStep = 64;

// Builds the stage that holds the finest level.
class SurfaceProgram {
 public:
  SurfaceProgram(const TerrainBake& bake, const TerrainContents& contents, StageList& stages)
      : bake_(bake), contents_(contents), program_(bake.grid), planner_(bake, stages, wanted()) {}

  GraphPlanner& planner() { return planner_; }

  Stage finish() {
    const int height = program_.load(planner_.field(*bake_.height, bake_.grid.size), 1);
    std::vector<int> results{height};
    if (contents_.has_color) {
      // A grey node serves as a colour map too.
      results.push_back(
          apply(bake_.color ? "adjust" : "landcover", {{"input", bake_.color ? load(*bake_.color) : height}}, 3));
    }
    if (contents_.has_water()) results.push_back(depth_over(height));
    for (const std::string& name : contents_.attributes) results.push_back(load(find(name)));
    return program_.finish(results, "terrain surface");
  }

 private:
  NodePort find(const std::string& name) const { return bake_.graph.find_number(name, {}, "terrains"); }
  int load(NodePort port) { return program_.load(planner_.field(port, bake_.grid.size)); }

  int apply(const char* type, const ProgramBuilder::Wires& wires, int channels = 1,
            const Value& more = Value::object()) {
    return program_.apply_written(type, more.with("type", type), wires, channels);
  }

  // Later nodes may have changed the ground, as a road does where it crosses a river.
  int depth_over(int height) {
    constexpr double kLeastDepth = 1e-4;
    int deepest = apply("constant", {}, 1, Value::object({{"value", 0}}));
    for (const std::string& node : contents_.water_nodes) {
      const int is_wet = apply("smoothstep", {{"input", load(find(node + ".depth"))}}, 1,
                               Value::object({{"from", kLeastDepth}, {"to", kLeastDepth}}));
      const int depth = apply("subtract", {{"a", load(find(node + ".water"))}, {"b", height}});
      deepest = apply("max", {{"a", deepest}, {"b", apply("multiply", {{"a", depth}, {"b", is_wet}})}});
    }
    return deepest;
  }

  std::vector<std::vector<NodePort>> wanted() const {
    std::vector<std::vector<NodePort>> ports{{*bake_.height}};
    if (contents_.has_color && bake_.color) ports.push_back({*bake_.color});
    for (const std::string& name : contents_.attributes) ports.push_back({find(name)});
    for (const std::string& node : contents_.water_nodes) {
      ports.insert(ports.end(), {{find(node + ".water")}, {find(node + ".depth")}});
    }
    for (size_t i = 0; i < contents_.scatters.size(); ++i) ports.push_back({bake_.scatters[i]});
    return ports;
  }

  const TerrainBake& bake_;
  const TerrainContents& contents_;
  ProgramBuilder program_;
  GraphPlanner planner_;
};

// The middle of a window along one axis of a level, and how far it reaches.
std::pair<double, int> window_along(int focus, int finest, int samples) {
  const int reach = std::min(samples / 2, kTerrainWindowReach);
  const int64_t middle = int64_t{focus} * (samples - 1) / (finest - 1) / kWindowStep * kWindowStep;
  return {std::clamp<int64_t>(middle, reach, std::max(samples - 1 - reach, reach)), reach};
}

}  // namespace

TerrainInputs::TerrainInputs(Plan& plan, const Value& settings, const Value& contents, const PlanOptions& options)
    : contents_(TerrainContents::of(contents)), bake_(Hash::of(settings.dump() + contents.dump())) {
  const TerrainBake bake(settings);
  if (!bake.height) throw InputError("the terrain has no output of heights; name the ground's node as its \"height\"");
  if (!contents.is_null() && (contents_.samples != bake.grid.size || contents_.scatters.size() > bake.scatters.size()))
    throw InputError("terrain_contents: they are those of another terrain");
  StageList stages(plan, options);
  SurfaceProgram surface(bake, contents_, stages);
  levels_.push_back(stages.add(surface.finish()));
  const std::vector<Size> sizes = contents_.levels();
  for (const Size size : std::span(sizes).subspan(1))
    levels_.push_back(stages.resample({levels_.back(), 0, contents_.channels()}, size, "terrain surface").stage);
  for (size_t i = 0; i < contents_.scatters.size(); ++i)
    scatters_.push_back(surface.planner().field(bake.scatters[i], bake.grid.size).stage);
}

std::vector<StageInput> TerrainInputs::inputs(glm::ivec2 focus) const {
  std::vector<StageInput> inputs;
  const std::vector<Size> sizes = contents_.levels();
  for (size_t i = 0; i + 1 < sizes.size(); ++i) {
    const auto [x, reach_x] = window_along(focus.x, sizes[0].width, sizes[i].width);
    const auto [y, reach_y] = window_along(focus.y, sizes[0].height, sizes[i].height);
    inputs.push_back({levels_[i], {.halo_x = reach_x, .halo_y = reach_y, .transform = {{x, 0, 0, y, 0, 0}}}});
  }
  inputs.push_back({levels_.back(), Reach::everything()});
  for (const int stage : scatters_) inputs.push_back({stage, Reach::lists()});
  return inputs;
}

Hash TerrainInputs::name(glm::ivec2 focus) const {
  std::string text = bake_.hex();
  for (const StageInput& input : inputs(focus)) {
    if (input.reach.transform) text += fmt::format(" {}", *input.reach.transform);
  }
  return Hash::of(text);
}

}  // namespace kiln
