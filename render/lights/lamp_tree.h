#pragma once

#include "render/geometry/box.h"
#include "render/lights/light_tables.h"

namespace kiln::KILN_ISA {

// A bounding volume hierarchy over the area and sphere lights, which are not in Embree's since they block nothing.
class LampTree {
 public:
  explicit LampTree(const LightTables& tables);

  bool empty() const { return nodes_.empty(); }

  // Calls `visit(emitter, lanes)` for each lamp that some lanes' rays come near.
  template <class Visit>
  KILN_INLINE void for_each_near(const Ray& ray, Float length, Mask lanes, const Visit& visit) const {
    const Box::Probe probe(ray, length);
    for (int index = 0; index < std::ssize(nodes_);) {
      const Node& node = nodes_[index];
      const Mask near = lanes & node.box.is_crossed(probe);
      if (any(near) && node.emitter >= 0) visit(node.emitter, near);
      index = any(near) ? index + 1 : node.end;
    }
  }

 private:
  // Each is followed by those below it, up to `end`.
  struct Node {
    Box box;
    int end = 0;
    int emitter = -1;
  };

  struct Lamp {
    glm::vec3 centre, reach;
    int emitter;
  };

  void add(std::span<Lamp> lamps);

  std::vector<Node> nodes_;
};

}  // namespace kiln::KILN_ISA
