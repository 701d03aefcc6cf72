#include "plan/terrain/graph_planner.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/suggest.h"
#include "shaders/kernels.h"
#include "shaders/terrain/support/draft.h"

namespace kiln {
namespace {

bool is_fused(const GraphNode& node) { return node.type->prepare != nullptr; }
bool is_masked(const GraphNode& node) { return node.parameters.has("mask") && node.type->reads != Reads::kDisplaced; }

bool reads_stored(const GraphNode& node, std::string_view parameter) {
  if (is_fused(node)) return node.type->reads == Reads::kNeighbours && parameter == "input";
  return parameter != "mask";
}

// The nodes that more than one stage would otherwise compute. A stage is named after the node that it stores, or by a
// negative number if it stacks several.
std::set<int> find_shared(const NodeGraph& graph, const std::vector<std::vector<NodePort>>& wanted) {
  std::map<int, std::set<int>> stages_of;
  int stacks = 0;
  for (const std::vector<NodePort>& ports : wanted) {
    --stacks;
    for (const NodePort port : ports) stages_of[port.node].insert(ports.size() == 1 ? port.node : stacks);
  }
  std::set<int> shared;
  for (const int index : std::views::reverse(graph.order())) {
    const GraphNode& node = graph[{index}];
    std::set<int>& stages = stages_of[index];
    if (stages.size() > 1 && node.type->cost > 0) {
      shared.insert(index);
      stages = {index};
    }
    if (stages.empty()) continue;
    for (const auto& [parameter, source] : node.wires) {
      stages_of[source.node].insert(reads_stored(node, parameter) ? source.node : *stages.begin());
    }
  }
  return shared;
}

}  // namespace

// Builds one program.
class GraphPlanner::Fusion {
 public:
  Fusion(GraphPlanner& planner, Size size) : planner_(planner), program_(planner.bake_.grid.resized(size)) {}

  Stage finish(const std::vector<NodePort>& ports) {
    std::vector<int> results;
    results.reserve(ports.size());
    for (const NodePort port : ports) results.push_back(ports.size() == 1 ? compute(port, {}) : step(port, {}));
    return program_.finish(results, planner_.label(ports.front()));
  }

 private:
  Size size() const { return program_.grid().size; }

  int step(NodePort port, Displacement displacement) {
    if (const auto found = steps_.find({port, displacement.step}); found != steps_.end()) return found->second;
    const GraphNode& node = planner_.bake_.graph[port];
    // Under a warp, whatever can be is computed afresh at the moved positions, and so keeps all its detail.
    const bool stored = displacement.step < 0 ? planner_.shared_.contains(port.node)
                                              : !is_fused(node) || node.type->reads == Reads::kNeighbours;
    const int made =
        stored ? program_.load(planner_.field(port, size()), 0, displacement) : compute(port, displacement);
    return steps_[{port, displacement.step}] = made;
  }

  int compute(NodePort port, Displacement displacement) {
    const GraphNode& node = planner_.bake_.graph[port];
    const int result = is_fused(node) ? apply(port, displacement) : program_.load(planner_.unmasked(port, size()));
    if (!is_masked(node)) return result;

    // Where the mask is off, the main result is the input and the others are zero.
    ProgramBuilder::Wires wires{{"b", result}};
    if (port.result == 0) wires["a"] = step(node.wires.at("input"), displacement);
    if (node.wires.contains("mask")) wires["amount"] = step(node.wires.at("mask"), displacement);
    const Value blend = Value::object({{"type", "mix"}, {"a", 0}, {"amount", node.parameters["mask"]}});
    return program_.apply_written(node.name, blend, wires, channels_of(node.signal));
  }

  int apply(NodePort port, Displacement displacement) {
    const GraphNode& node = planner_.bake_.graph[port];
    const bool warps = node.type->reads == Reads::kDisplaced;
    ProgramBuilder::Node fused{
        node.name, node.parameters, {}, warps ? 2 : channels_of(node.signal), planner_.seed_of(node), port.result};
    for (const auto& [parameter, source] : node.wires) {
      if (warps && parameter == "input") continue;
      fused.wires[parameter] =
          reads_stored(node, parameter) ? program_.load(planner_.field(source, size()), 1) : step(source, displacement);
    }
    const int made = program_.apply(fused, displacement);
    if (!warps) return made;
    return step(node.wires.at("input"), {made, displacement.metres + node.parameters["distance"].precise_number()});
  }

  GraphPlanner& planner_;
  ProgramBuilder program_;
  std::map<std::pair<NodePort, int>, int> steps_;
};

// Serves the `plan` of one node.
class GraphPlanner::PassPlanner : public NodePlanner {
 public:
  PassPlanner(GraphPlanner& planner, NodePort port, Size size)
      : planner_(planner),
        stages_(planner.stages_),
        port_(port),
        node_(planner.bake_.graph[port]),
        parameters_(planner.quality_ == Quality::kDraft ? node_.parameters.with(kDraftKey, true) : node_.parameters),
        grid_(planner.bake_.grid.resized(size)),
        label_(planner.label(port)) {}

  const Value& parameters() const override { return parameters_; }
  const Value& parameters_of(std::string_view parameter) const override {
    return planner_.bake_.graph[node_.wires.at(std::string(parameter))].parameters;
  }
  const MapGrid& grid() const override { return grid_; }
  int result() const override { return port_.result; }
  int channels() const override { return channels_of(node_.signal); }

  int input(std::string_view parameter, Size size) override {
    if (const auto wire = node_.wires.find(parameter); wire != node_.wires.end())
      return planner_.stack({wire->second}, size);
    ProgramBuilder program(grid_.resized(size));
    const Value constant = Value::object({{"type", "constant"}, {"value", node_.parameters[parameter]}});
    return stages_.add(program.finish({program.apply_written("constant", constant, {}, 1)}, label_));
  }

  int imported() override { return stages_.add_import(import(), label_); }
  bool import_has_voids() const override { return import().has_voids; }

  int add(const NodePass& pass) override {
    const int stage = stages_.add({.kernel = fmt::format("{}{}", kTerrainKernelPrefix, node_.type->declaration.name),
                                   .label = label_,
                                   .parameters = Value::object({{"name", node_.name},
                                                                {"map", map_parameter(grid_)},
                                                                {"seed", planner_.seed_of(node_)},
                                                                {"parameters", node_.parameters.with("mask", {})},
                                                                {"details", pass.details}}),
                                   .tiling = {pass.size, pass.whole ? pass.size : pass.tile},
                                   .inputs = pass.inputs,
                                   .cell_cost = pass.cell_cost});
    if (!node_.type->extra_results.empty() && !pass.one_result) planner_.bundles_.insert(stage);
    return stage;
  }

  int range(int stage) override { return stages_.range({stage}, label_); }
  StoredField resample(StoredField field, Size size) override { return stages_.resample(field, size, label_); }
  StoredField resample_heights(StoredField heights, Size size) override {
    return stages_.resample_heights(heights, size, label_);
  }
  StoredField fill_depressions(StoredField heights, const Value& sea_level) override {
    return stages_.fill_depressions(heights, {.sea_level = sea_level}, label_);
  }
  Size size_of(int stage) const override { return stages_.size_of(stage); }
  int block_side() const override { return stages_.block_side(grid_.size); }

 private:
  const ImportedGrid& import() const {
    const auto found = planner_.bake_.imports.find(node_.name);
    if (found == planner_.bake_.imports.end()) throw InputError("the file of {} has not been imported", label_);
    return found->second;
  }

  GraphPlanner& planner_;
  StageList& stages_;
  NodePort port_;
  const GraphNode& node_;
  Value parameters_;
  MapGrid grid_;
  std::string label_;
};

GraphPlanner::GraphPlanner(const TerrainBake& bake, StageList& stages, const std::vector<std::vector<NodePort>>& wanted,
                           Quality quality)
    : bake_(bake), stages_(stages), quality_(quality), shared_(find_shared(bake.graph, wanted)) {}

StoredField GraphPlanner::field(NodePort port, Size size) {
  const GraphNode& node = bake_.graph[port];
  if (!is_fused(node) && !is_masked(node)) return unmasked(port, size);
  const Request request{port, size.width, size.height};
  if (!fields_.contains(request)) fields_[request] = {fuse({port}, size), 0, channels_of(node.signal)};
  return fields_[request];
}

StoredField GraphPlanner::unmasked(NodePort port, Size size) {
  const Request request{port, size.width, size.height};
  if (!unmasked_.contains(request)) {
    PassPlanner planner(*this, port, size);
    unmasked_[request] = bake_.graph[port].type->plan(planner);
  }
  return unmasked_[request];
}

int GraphPlanner::stack(const std::vector<NodePort>& ports, Size size) {
  if (ports.size() > 1) return fuse(ports, size);
  const int stage = field(ports.front(), size).stage;
  return bundles_.contains(stage) ? fuse(ports, size) : stage;
}

int GraphPlanner::fuse(const std::vector<NodePort>& ports, Size size) {
  return stages_.add(Fusion(*this, size).finish(ports));
}

bool GraphPlanner::has_planned(int node) const {
  return std::ranges::any_of(std::views::keys(unmasked_), [&](const Request& request) {
    const auto& [port, width, height] = request;
    return port.node == node && Size{width, height} == bake_.grid.size;
  });
}

std::string GraphPlanner::label(NodePort port) const {
  const GraphNode& node = bake_.graph[port];
  return fmt::format("{} {}", node.type->declaration.name, in_quotes(node.name));
}

// The name is left out, so that renaming a node changes nothing.
int64_t GraphPlanner::seed_of(const GraphNode& node) const {
  if (!node.parameters.has("seed")) return 0;
  const Hash hash =
      Hash::of(fmt::format("{} {} {}", bake_.seed, node.parameters["seed"].integer(), node.type->declaration.name));
  uint32_t seed = 0;
  std::memcpy(&seed, hash.digest.data(), sizeof seed);
  return seed;
}

}  // namespace kiln
