#pragma once

// An object's surface is cut into a mesh for each material, and again wherever normals or uvs jump. Dicing and
// displacement must treat it as one piece, or it would crack there.

#include <span>
#include <vector>

#include "scene/scene.h"

namespace kiln {

struct ObjectPart {
  Mesh mesh;
  bool is_displaced = false;
  // Whether each vertex may lie where another does. Empty if any may.
  std::vector<uint8_t> on_seam;
};

// Numbers the vertices of all the parts in turn. Those that lie in one place are one point, which has the number of the
// first of them that is displaced, or else of the first of all.
class WeldedPoints {
 public:
  explicit WeldedPoints(std::span<const ObjectPart> parts);

  size_t size() const { return points_.size(); }
  uint32_t first_vertex(size_t part) const { return starts_[part]; }
  size_t part_of(uint32_t point) const;
  // The point of each of a part's vertices.
  std::span<const uint32_t> of(size_t part) const {
    return std::span(points_).subspan(starts_[part], starts_[part + 1] - starts_[part]);
  }

  enum class Mean : uint8_t { kOfFaces, kOfFacesByAngle, kOfShadingByAngle };
  // The mean of the unit normals around each point, which is shorter the more they differ. The parts' vertices may
  // have moved since they were welded.
  std::vector<glm::vec3> mean_normals(std::span<const ObjectPart> parts, Mean mean) const;

 private:
  std::vector<uint32_t> starts_{0};
  std::vector<uint32_t> points_;
};

// Zero for a vector that has no direction.
glm::vec3 unit_or_zero(const glm::dvec3& direction);

}  // namespace kiln
