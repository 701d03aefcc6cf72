#pragma once

#include <span>
#include <vector>

#include "import/model/model.h"

namespace kiln {

// Skinning that keeps a twisted limb's volume: Kavan et al., "Geometric Skinning with Approximate Dual Quaternion
// Blending", 2008. A joint's scale and shear are blended linearly, and applied first.
class DualQuaternionJoints {
 public:
  explicit DualQuaternionJoints(std::span<const glm::dmat4> joints);

  // A vertex's transform, given the one that linear skinning makes.
  glm::dmat4 blend(const MeshPart& part, size_t vertex, const glm::dmat4& linear) const;

 private:
  struct Joint {
    glm::dquat real{0, 0, 0, 0};
    glm::dquat dual{0, 0, 0, 0};
    glm::dmat3 stretch{0};
  };

  std::vector<Joint> joints_;
};

}  // namespace kiln
