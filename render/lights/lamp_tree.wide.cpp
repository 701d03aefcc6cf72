#include "render/lights/lamp_tree.h"

namespace kiln::KILN_ISA {

LampTree::LampTree(const LightTables& tables) {
  std::vector<Lamp> lamps;
  lamps.reserve(tables.area_lights.size() + tables.sphere_lights.size());
  for (int emitter = tables.first_area_light(); const AreaLight& light : tables.area_lights) {
    lamps.push_back({light.centre, glm::abs(light.half_width) + glm::abs(light.half_height), emitter++});
  }
  for (int emitter = tables.first_sphere_light(); const SphereLight& light : tables.sphere_lights) {
    if (light.radius > 0) lamps.push_back({light.centre, glm::vec3(light.radius), emitter});
    ++emitter;
  }
  if (!lamps.empty()) add(lamps);
}

void LampTree::add(std::span<Lamp> lamps) {
  Bounds bounds;
  for (const Lamp& lamp : lamps) {
    bounds.include(lamp.centre - lamp.reach);
    bounds.include(lamp.centre + lamp.reach);
  }
  const size_t own = nodes_.size();
  nodes_.push_back({.box = Box(bounds), .emitter = lamps.size() == 1 ? lamps[0].emitter : -1});
  if (lamps.size() > 1) {
    int axis = 0;
    for (int other = 1; other < 3; ++other) axis = bounds.size()[other] > bounds.size()[axis] ? other : axis;
    const size_t half = lamps.size() / 2;
    std::ranges::nth_element(lamps, lamps.begin() + static_cast<ptrdiff_t>(half), {},
                             [&](const Lamp& lamp) { return std::pair(lamp.centre[axis], lamp.emitter); });
    add(lamps.first(half));
    add(lamps.subspan(half));
  }
  nodes_[own].end = static_cast<int>(nodes_.size());
}

}  // namespace kiln::KILN_ISA
