#pragma once

#include <algorithm>
#include <cmath>
#include <glm/vec3.hpp>
#include <sstream>

#include "tests/terrain/bakery.h"

namespace kiln {

// One row of a scatter's CSV file.
struct ScatterRow {
  glm::dvec3 position{};
  double scale = 0;
  double yaw = 0;
  glm::dvec3 up{};
  int variant = 0;

  bool operator==(const ScatterRow&) const = default;
};

// Of a file of the last bake.
inline std::vector<ScatterRow> scatter_rows(const Bakery& bakery, const std::string& file) {
  std::string text = bakery.folder.read("out/" + file);
  std::ranges::replace(text, ',', ' ');
  std::istringstream cells(text.substr(text.find('\n')));
  std::vector<ScatterRow> rows;
  for (ScatterRow row; cells >> row.position.x >> row.position.y >> row.position.z >> row.scale >> row.yaw >>
                       row.up.x >> row.up.y >> row.up.z >> row.variant;) {
    rows.push_back(row);
  }
  return rows;
}

// The height of a map between its samples, at a place from its north-west corner.
inline double height_between_samples(const Image& map, glm::dvec2 spacing, glm::dvec2 place) {
  const glm::dvec2 at = place / spacing;
  const int x = std::clamp(static_cast<int>(at.x), 0, map.rect().width - 2);
  const int y = std::clamp(static_cast<int>(at.y), 0, map.rect().height - 2);
  const auto along = [&](int row) { return std::lerp(map.at(0, x, row), map.at(0, x + 1, row), at.x - x); };
  return std::lerp(along(y), along(y + 1), at.y - y);
}

}  // namespace kiln
