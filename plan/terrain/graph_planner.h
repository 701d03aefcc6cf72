#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "plan/terrain/program_builder.h"
#include "plan/terrain/stage_list.h"
#include "scene/terrain/terrain_bake.h"

namespace kiln {

// Turns the nodes that are asked for into stages, on a grid of any size. Point nodes are fused into the stage that
// reads them, unless several stages do: then they are stored, so that they are computed once.
class GraphPlanner {
 public:
  // In a draft, a slow node may stop at one of its early stages. See shaders/terrain/support/draft.h.
  enum class Quality : bool { kExact, kDraft };

  // Each of `wanted` lists the nodes that one stage will hold.
  GraphPlanner(const TerrainBake& bake, StageList& stages, const std::vector<std::vector<NodePort>>& wanted,
               Quality quality = Quality::kExact);

  // Where a node's values are stored, perhaps among other channels.
  StoredField field(NodePort port, Size size);
  // A stage that holds just these nodes' channels, in order.
  int stack(const std::vector<NodePort>& ports, Size size);

  // Whether any result of a node with stages of its own has been asked for on the bake's grid.
  bool has_planned(int node) const;
  std::string label(NodePort port) const;

 private:
  class Fusion;
  class PassPlanner;
  using Request = std::tuple<NodePort, int, int>;

  // The result of a node that has stages of its own, before its mask applies.
  StoredField unmasked(NodePort port, Size size);
  int fuse(const std::vector<NodePort>& ports, Size size);
  int64_t seed_of(const GraphNode& node) const;

  const TerrainBake& bake_;
  StageList& stages_;
  Quality quality_;
  std::set<int> shared_;
  std::map<Request, StoredField> fields_;
  std::map<Request, StoredField> unmasked_;
  // Stages that hold several results of a node.
  std::set<int> bundles_;
};

}  // namespace kiln
