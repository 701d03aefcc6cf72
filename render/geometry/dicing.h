#pragma once

#include "render/geometry/object_mesh.h"

namespace kiln {

// Says how long the edges of one object should be.
class DicingTarget {
 public:
  DicingTarget(const Dicing& dicing, const Subdivision& subdivision, const glm::mat4x3& transform);

  const Subdivision& subdivision() const { return subdivision_; }
  // An edge's length in units of what it should be. It is the same from either end.
  float measure(const glm::vec3& from, const glm::vec3& to) const;
  void coarsen(float factor) { length_ *= factor; }

 private:
  float pixel_at(const glm::vec3& point) const;

  const Dicing* dicing_;
  Subdivision subdivision_;
  glm::mat4x3 to_camera_;
  float length_;
};

// About how many triangles dice() would add with room to spare.
double estimate_dicing(std::span<const ObjectPart> parts, DicingTarget target);

// Halves each edge that is too long, over and over. That depends only on an edge's two ends, so the two sides of a seam
// stay together. The target is coarsened until no more than `room` triangles are added.
void dice(std::vector<ObjectPart>& parts, DicingTarget target, size_t room);

}  // namespace kiln
