#pragma once

#include <map>
#include <optional>
#include <string>

#include "plan/plan.h"
#include "scene/terrain/terrain_bake.h"
#include "shaders/terrain/support/pass.h"

namespace kiln {

// The stages of one terrain in a plan. Adding the same work twice gives the same stage.
class StageList {
 public:
  // Where water can leave, besides the map's edge.
  struct Drains {
    Value sea_level;
    // A stage that marks cells.
    std::optional<int> sinks;
  };

  StageList(Plan& plan, const PlanOptions& options) : plan_(plan), options_(options) {}

  // Chooses the tiles, unless the stage has them. Throws InputError past the limit on stages.
  int add(Stage stage);
  int add_import(const ImportedGrid& grid, const std::string& label);
  // The stage holds nothing but the field.
  StoredField resample(StoredField field, Size size, const std::string& label);
  // The same, but it makes no closed depression that the heights did not have.
  StoredField resample_heights(StoredField heights, Size size, const std::string& label);
  StoredField fill_depressions(StoredField heights, const Drains& drains, const std::string& label);
  int range(StoredField field, const std::string& label);

  // The side of the blocks in which a search of a whole grid runs.
  int block_side(Size size) const;
  Size size_of(int stage) const { return plan_.stages[stage].tiling.grid; }

 private:
  Size choose_tile(const Stage& stage) const;

  Plan& plan_;
  PlanOptions options_;
  std::map<Hash, int> known_;
  std::map<int, Hash> imported_ranges_;
};

}  // namespace kiln
