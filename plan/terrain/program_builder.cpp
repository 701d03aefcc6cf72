#include "plan/terrain/program_builder.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "core/error.h"
#include "shaders/families.h"

namespace kiln {
namespace {

// A node is repeated under each warp that reads it, so a small graph can ask for a great many steps.
constexpr size_t kMaxSteps = 4000;
constexpr int kMaxWarpHalo = 4096;

}  // namespace

int ProgramBuilder::load(StoredField field, int halo, Displacement displacement) {
  auto input = std::ranges::find(inputs_, field.stage, &StageInput::stage);
  if (input == inputs_.end()) input = inputs_.insert(input, {field.stage});
  const auto widen = [&](int& cells, double spacing, int samples) {
    const double moved =
        displacement.step < 0 ? 0 : std::min<double>(std::ceil(displacement.metres / spacing), samples) + 2;
    if (moved > kMaxWarpHalo) {
      throw InputError(
          "a warp moves samples by more than {} cells; shorten its distance, or warp before eroding, blurring or "
          "importing",
          kMaxWarpHalo);
    }
    cells = std::max({cells, halo, static_cast<int>(moved)});
  };
  widen(input->reach.halo_x, grid_.spacing().x, grid_.size.width);
  widen(input->reach.halo_y, grid_.spacing().y, grid_.size.height);
  cost_ += field.channels;
  return add(Value::object({{"input", static_cast<int>(input - inputs_.begin())},
                            {"channel", field.channel},
                            {"channels", field.channels}}),
             displacement);
}

int ProgramBuilder::apply(const Node& node, Displacement displacement) {
  Value wires = Value::object();
  for (const auto& [parameter, step] : node.wires) wires = wires.with(parameter, step);
  cost_ += node_type(node.parameters["type"].text()).cost;
  return add(Value::object({{"type", node.parameters["type"]},
                            {"name", node.name},
                            {"seed", node.seed},
                            {"parameters", node.parameters},
                            {"wires", wires},
                            {"result", node.result},
                            {"channels", node.channels}}),
             displacement);
}

int ProgramBuilder::apply_written(const std::string& name, const Value& written, const Wires& wires, int channels) {
  Value complete = written;
  for (const auto& [parameter, step] : wires) complete = complete.with(parameter, "wired");
  return apply({name, check_variant(terrain_node_family, complete), wires, channels});
}

int ProgramBuilder::add(const Value& step, Displacement displacement) {
  if (steps_.size() == kMaxSteps)
    throw InputError("warps multiply the terrain into more than {} nodes; simplify its graph", kMaxSteps);
  steps_.push_back(displacement.step < 0 ? step : step.with("displacement", displacement.step));
  return static_cast<int>(steps_.size()) - 1;
}

Stage ProgramBuilder::finish(const std::vector<int>& results, std::string label) const {
  return {.kernel = std::string(kProgramKernel),
          .label = std::move(label),
          .parameters = Value::object({{"map", map_parameter(grid_)},
                                       {"steps", Value::list(steps_)},
                                       {"results", Value::list(std::vector<Value>(results.begin(), results.end()))}}),
          .tiling = {grid_.size},
          .inputs = inputs_,
          .cell_cost = cost_};
}

Value map_parameter(const MapGrid& grid) {
  return Value::object({{"extent", Value::list({grid.extent.x, grid.extent.y})},
                        {"origin", Value::list({grid.origin.x, grid.origin.y})}});
}

}  // namespace kiln
