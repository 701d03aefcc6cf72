#include "render/lights/lamp_tree.h"

namespace kiln::KILN_ISA {

LampTree::LampTree(std::span<const Panel> panels) {
  std::vector<int> lamps;
  for (int index = 0; index < std::ssize(panels); ++index) {
    if (panels[index].outline != Panel::kTriangle) lamps.push_back(index);
  }
  if (!lamps.empty()) add(lamps, panels);
}

void LampTree::add(std::span<int> lamps, std::span<const Panel> panels) {
  Bounds bounds;
  for (const int lamp : lamps) {
    const Panel& panel = panels[lamp];
    const glm::vec3 reach = glm::abs(panel.first_edge) + glm::abs(panel.second_edge);
    bounds.include(panel.origin - reach);
    bounds.include(panel.origin + reach);
  }
  const size_t own = nodes_.size();
  nodes_.push_back({.box = Box(bounds), .panel = lamps.size() == 1 ? lamps[0] : -1});
  if (lamps.size() > 1) {
    int axis = 0;
    for (int other = 1; other < 3; ++other) axis = bounds.size()[other] > bounds.size()[axis] ? other : axis;
    const size_t half = lamps.size() / 2;
    std::ranges::nth_element(lamps, lamps.begin() + static_cast<ptrdiff_t>(half), {},
                             [&](int lamp) { return std::pair(panels[lamp].origin[axis], lamp); });
    add(lamps.first(half), panels);
    add(lamps.subspan(half), panels);
  }
  nodes_[own].end = static_cast<int>(nodes_.size());
}

}  // namespace kiln::KILN_ISA
