#include "render/lights/lamp_tree.h"

namespace kiln::KILN_ISA {

LampTree::LampTree(std::span<const AreaLight> area_lights) {
  std::vector<int> lamps;
  for (int index = 0; index < std::ssize(area_lights); ++index) {
    if (area_lights[index].outline != AreaLight::kTriangle) lamps.push_back(index);
  }
  if (!lamps.empty()) add(lamps, area_lights);
}

void LampTree::add(std::span<int> lamps, std::span<const AreaLight> area_lights) {
  Bounds bounds;
  for (const int lamp : lamps) {
    const AreaLight& area_light = area_lights[lamp];
    const glm::vec3 reach = glm::abs(area_light.first_edge) + glm::abs(area_light.second_edge);
    bounds.include(area_light.origin - reach);
    bounds.include(area_light.origin + reach);
  }
  const size_t own = nodes_.size();
  nodes_.push_back({.box = Box(bounds), .area_light = lamps.size() == 1 ? lamps[0] : -1});
  if (lamps.size() > 1) {
    int axis = 0;
    for (int other = 1; other < 3; ++other) axis = bounds.size()[other] > bounds.size()[axis] ? other : axis;
    const size_t half = lamps.size() / 2;
    std::ranges::nth_element(lamps, lamps.begin() + static_cast<ptrdiff_t>(half), {},
                             [&](int lamp) { return std::pair(area_lights[lamp].origin[axis], lamp); });
    add(lamps.first(half), area_lights);
    add(lamps.subspan(half), area_lights);
  }
  nodes_[own].end = static_cast<int>(nodes_.size());
}

}  // namespace kiln::KILN_ISA
