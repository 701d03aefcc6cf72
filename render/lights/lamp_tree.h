#pragma once

#include "render/geometry/box.h"
#include "render/lights/light_tables.h"

namespace kiln::KILN_ISA {

// A bounding volume hierarchy over the rectangle and disc lights, which are not in Embree's since they block nothing.
class LampTree {
 public:
  explicit LampTree(std::span<const AreaLight> area_lights);

  bool empty() const { return nodes_.empty(); }

  // Calls `visit(area_light, lanes)` for each lamp that some lanes' rays come near.
  template <class Visit>
  KILN_INLINE void for_each_near(const Ray& ray, Float length, Mask lanes, const Visit& visit) const {
    const Box::Probe probe(ray, length);
    for (int index = 0; index < std::ssize(nodes_);) {
      const Node& node = nodes_[index];
      const Mask near = lanes & node.box.is_crossed(probe);
      if (any(near) && node.area_light >= 0) visit(node.area_light, near);
      index = any(near) ? index + 1 : node.end;
    }
  }

 private:
  // Each is followed by those below it, up to `end`.
  struct Node {
    Box box;
    int end = 0;
    int area_light = -1;
  };

  void add(std::span<int> lamps, std::span<const AreaLight> area_lights);

  std::vector<Node> nodes_;
};

}  // namespace kiln::KILN_ISA
