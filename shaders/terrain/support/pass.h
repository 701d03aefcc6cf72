#pragma once

#include <string_view>
#include <vector>

#include "core/stage.h"
#include "shaders/terrain/support/map_grid.h"

namespace kiln {

// Some channels of a stage.
struct StoredField {
  int stage = 0;
  int channel = 0;
  int channels = 1;
};

// A stage that a node's own `run` computes. Equal passes are computed once.
struct NodePass {
  Size size;
  std::vector<StageInput> inputs;
  // Whatever `run` must know besides the node's parameters.
  Value details;
  double cell_cost = 1;
  // One task computes the whole grid.
  bool whole = false;
  // If empty, the planner chooses.
  Size tile;
  // The stage holds only the result that was asked for.
  bool one_result = false;
};

// What a node's `plan` works with. It returns the node's result number result() on grid().
class NodePlanner {
 public:
  virtual ~NodePlanner() = default;

  virtual const Value& parameters() const = 0;
  // Those of the node that a parameter names. An item of a list is named as in "avoid[0]", here and in input().
  virtual const Value& parameters_of(std::string_view parameter) const = 0;
  virtual const MapGrid& grid() const = 0;
  // Zero for the main result, then those of NodeType::extra_results.
  virtual int result() const = 0;
  // The channels of that result.
  virtual int channels() const = 0;

  // Each of these returns a stage.

  // A parameter that may name a node, evaluated on a grid of any size.
  virtual int input(std::string_view parameter, Size size) = 0;
  // The grid in the node's "file".
  virtual int imported() = 0;
  virtual int add(const NodePass& pass) = 0;
  // One cell, whose two channels are the lowest and the highest value.
  virtual int range(int stage) = 0;

  virtual StoredField resample(StoredField field, Size size) = 0;
  // Makes no closed depression that the heights did not have.
  virtual StoredField resample_heights(StoredField heights, Size size) = 0;
  // Fills closed depressions until they drain off the map, or to the sea if its level is not null.
  virtual StoredField fill_depressions(StoredField heights, const Value& sea_level) = 0;
  virtual Size size_of(int stage) const = 0;
  // The side of the blocks in which a whole-map search runs. No result may depend on it.
  virtual int block_side() const = 0;
  virtual bool import_has_voids() const = 0;
};

// What a tile of the grid `to`, grown by `halo` cells of `from`, needs in order to resample a grid of size `from`.
Reach resampling_reach(Size from, Size to, int halo = 0);

// What a node's `run` is given.
struct PassCall {
  explicit PassCall(const KernelCall& call);

  Value parameters;
  Value details;
  MapGrid grid;
  uint32_t seed;
  Rect tile;
  std::span<const Image> inputs;
  std::function<void()> checkpoint;
  // The node's, for messages.
  std::string name;
};

}  // namespace kiln
