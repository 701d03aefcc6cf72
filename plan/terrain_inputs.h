#pragma once

#include <optional>

#include "plan/plan.h"
#include "scene/terrain_contents.h"

namespace kiln {

// The stages that bake what a render needs of one terrain: see scene/terrain_contents.h.
class TerrainInputs {
 public:
  // Adds them to the plan. Throws InputError if the settings are wrong, or do not have the contents.
  TerrainInputs(Plan& plan, const Value& settings, const Value& contents, const PlanOptions& options);

  // What a frame reads, whose view needs the most detail around this sample.
  std::vector<StageInput> inputs(glm::ivec2 focus) const;
  // It differs wherever those do.
  Hash name(glm::ivec2 focus) const;

 private:
  TerrainContents contents_;
  Hash bake_;
  std::vector<int> levels_;
  std::vector<int> scatters_;
};

}  // namespace kiln
