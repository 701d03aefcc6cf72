#pragma once

#include <map>
#include <string>
#include <vector>

#include "shaders/terrain_node.h"

namespace kiln {

// Where a step's samples lie: on the grid, or moved by the step that holds a warp's displacement.
struct Displacement {
  int step = -1;
  // The furthest that a sample moves along an axis.
  double metres = 0;
};

// Collects fused nodes into the one stage that run_node_program runs.
class ProgramBuilder {
 public:
  using Wires = std::map<std::string, int, std::less<>>;

  struct Node {
    std::string name;
    // Checked, with a "type".
    Value parameters;
    Wires wires;
    int channels = 1;
    int64_t seed = 0;
    int result = 0;
  };

  explicit ProgramBuilder(const MapGrid& grid) : grid_(grid) {}

  // Each returns a step.
  int load(StoredField field, int halo = 0, Displacement displacement = {});
  int apply(const Node& node, Displacement displacement = {});
  // For a node that is not in the user's graph. Defaults are filled in.
  int apply_written(const std::string& name, const Value& written, const Wires& wires, int channels);

  const MapGrid& grid() const { return grid_; }
  Stage finish(const std::vector<int>& results, std::string label) const;

 private:
  int add(const Value& step, Displacement displacement);

  MapGrid grid_;
  std::vector<Value> steps_;
  std::vector<StageInput> inputs_;
  double cost_ = 2;
};

// The "map" of a kernel's parameters.
Value map_parameter(const MapGrid& grid);

}  // namespace kiln
