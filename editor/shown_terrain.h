#pragma once

#include "editor/edited_job.h"

namespace kiln {

// What is drawn with some node as the ground. For the job's own ground, it is all that a render shows. For an earlier
// node it is only what that node already has, so that looking at it computes nothing that comes later.
struct ShownTerrain {
  ShownTerrain(const EditedJob& job, std::optional<NodePort> ground_port);

  // The maps that paint it and flood it.
  std::vector<NodePort> paint() const;

  // Without one, the ground is level.
  std::optional<NodePort> ground;
  std::optional<NodePort> color;
  // Checked, and each with its mask if it has one. With no layers and no colour, the ground is plain.
  std::vector<std::pair<Value, std::optional<NodePort>>> layers;
  // The surface and the depth of each.
  std::vector<std::pair<NodePort, NodePort>> waters;
  std::optional<float> sea_level;
  std::vector<NodePort> scatters;
};

// The port that "node" or "node.result" names, if the graph has it.
std::optional<NodePort> find_port(const NodeGraph& graph, const Value& reference);
std::string reference_to(const NodeGraph& graph, NodePort port);

// The terrain job whose render shows just this view. It throws InputError if there is no ground.
Value job_showing(const EditedJob& job, const ShownTerrain& view);

}  // namespace kiln
