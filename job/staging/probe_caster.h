#pragma once

#include <map>
#include <optional>
#include <vector>

#include "job/staging/scene_objects.h"
#include "scene/embree.h"

namespace kiln {

// Casts single rays at placed parts, for what staging must know before there is a scene to render.
class ProbeCaster {
 public:
  struct Hit {
    const PlacedPart* placed = nullptr;
    glm::uvec3 corners{0};
    double distance = 0;
    glm::dvec3 position{0};
    // Of unit length, on the side that the ray came from.
    glm::dvec3 normal{0};
    bool is_front = true;
  };

  ProbeCaster();

  // Takes the place of the earlier parts. Rays are most precise near `centre`.
  void place(std::vector<PlacedPart> parts, const glm::dvec3& centre);

  std::optional<Hit> cast(const glm::dvec3& origin, const glm::dvec3& direction,
                          double reach = std::numeric_limits<double>::infinity()) const;

  // A point just off a surface, on the side that `normal` points to, from which rays do not meet it again.
  glm::dvec3 lifted(const Hit& hit, const glm::dvec3& normal) const;

 private:
  embree::Owned<RTCScene> new_scene() const;
  embree::Owned<RTCScene> tree_of(const Mesh& mesh) const;

  embree::Owned<RTCDevice> device_;
  // Those of the models' own parts, which serve at every moment.
  std::map<const MeshPart*, embree::Owned<RTCScene>> trees_;
  embree::Owned<RTCScene> scene_;
  std::vector<PlacedPart> parts_;
  glm::dvec3 centre_{0};
  // Rays that start farther from the centre meet nothing.
  double range_ = 0;
};

}  // namespace kiln
