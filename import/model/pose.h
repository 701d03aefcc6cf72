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

// Channels that jump from key to key are read at `held`, if it is given, so that a cut is not taken for a move.
Pose pose_at(const Model& model, std::span<const Channel* const> channels, double seconds,
             std::optional<double> held = {});

// A node's part, morphed and skinned. If it is skinned, the result is in the model's space and not the node's.
// `poses` are one, or those at 2^n + 1 times while the shutter is open. It takes the middle one, and motion from the
// rest.
MeshPart deform(const Model& model, std::span<const Pose> poses, uint32_t node, const MeshPart& part);

bool is_skinned(const Node& node, const MeshPart& part);

}  // namespace kiln
