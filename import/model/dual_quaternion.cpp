#include "import/model/dual_quaternion.h"

#include <cmath>

namespace kiln {
namespace {

// By Gram-Schmidt. A transform that has collapsed gets no rotation.
glm::dmat3 rotation_of(const glm::dmat3& linear) {
  const glm::dvec3 x = glm::normalize(linear[0]);
  const glm::dvec3 z = glm::normalize(glm::cross(x, linear[1]));
  return std::isfinite(z.x) ? glm::dmat3(x, glm::cross(z, x), z) : glm::dmat3(1);
}

}  // namespace

DualQuaternionJoints::DualQuaternionJoints(std::span<const glm::dmat4> joints) {
  joints_.reserve(joints.size());
  for (const glm::dmat4& joint : joints) {
    const glm::dmat3 rotation = rotation_of(joint);
    const glm::dquat real = glm::quat_cast(rotation);
    joints_.push_back(
        {real, glm::dquat(0, glm::dvec3(joint[3])) * real * 0.5, glm::transpose(rotation) * glm::dmat3(joint)});
  }
}

glm::dmat4 DualQuaternionJoints::blend(const MeshPart& part, size_t vertex, const glm::dmat4& linear) const {
  const double share = part.dual_quaternion_shares[vertex].x;
  Joint sum;
  double total = 0;
  for (const Influences& influences : part.influences) {
    for (int i = 0; i < 4; ++i) {
      const double weight = influences.weights[vertex][i];
      if (weight <= 0) continue;
      const Joint& joint = joints_[influences.joints[vertex][i]];
      // A quaternion and its negative are one rotation. The nearer of the two takes the short way round.
      const double signed_weight = glm::dot(sum.real, joint.real) < 0 ? -weight : weight;
      sum.real += joint.real * signed_weight;
      sum.dual += joint.dual * signed_weight;
      sum.stretch += joint.stretch * weight;
      total += weight;
    }
  }
  const double length = glm::length(sum.real);
  if (length == 0) return linear;
  const glm::dquat real = sum.real / length;
  const glm::dquat shift = sum.dual * glm::conjugate(real) * (2 / length);
  glm::dmat4 blended(glm::mat3_cast(real) * (sum.stretch / total));
  blended[3] = {shift.x, shift.y, shift.z, 1};
  return linear * (1 - share) + blended * share;
}

}  // namespace kiln
