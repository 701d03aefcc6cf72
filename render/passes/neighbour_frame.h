#pragma once

#include <map>

#include "render/world.h"
#include "scene/labels.h"

namespace kiln::KILN_ISA {

// Says where the points of a world lie in another frame. Instances are paired by their names, and then by their order.
// One that has no pair holds still. The world must outlive this.
class NeighbourFrame {
 public:
  NeighbourFrame(const World& world, const SceneLabels& own_labels, const Scene& other, const SceneLabels& other_labels,
                 BlobSource& blobs);

  const Camera& camera() const { return camera_; }
  Vec3 position_of(const Hit& hit, const Vec3& position, Mask lanes) const;

 private:
  // A mesh in its place.
  struct Placed {
    const Mesh* mesh = nullptr;
    glm::dmat4x3 transform{1};
  };
  // The meshes are null unless they differ, and have the same triangles.
  struct Move {
    glm::dmat4x3 change{1};
    Placed from, to;
  };

  Move move_between(const Instance& from, const Instance& to, const Scene& other, size_t part, BlobSource& blobs);
  glm::vec3 moved(size_t part, size_t primitive, glm::vec2 weights, const glm::dvec3& position) const;

  const World& world_;
  Camera camera_;
  std::map<Hash, Mesh> meshes_;
  // One for each instance, and then one for the terrains.
  std::vector<Move> moves_;
};

}  // namespace kiln::KILN_ISA
