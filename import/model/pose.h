#pragma once

#include <map>
#include <span>

#include "import/model/model.h"

namespace kiln {

// A model's nodes at one moment.
struct Pose {
  std::vector<NodePose> locals;
  std::vector<glm::dmat4> transforms;  // into the model's space
  std::vector<bool> visible;
  // By the index of their node.
  std::map<uint32_t, Light> lights;
  std::map<uint32_t, Camera> cameras;
};

Pose pose_at(const Model& model, std::span<const Channel* const> channels, double seconds);

// A node's part, morphed and skinned. If it is skinned, the result is in the model's space and not the node's.
MeshPart deform(const Model& model, const Pose& pose, uint32_t node, const MeshPart& part);

bool is_skinned(const Node& node, const MeshPart& part);

}  // namespace kiln
