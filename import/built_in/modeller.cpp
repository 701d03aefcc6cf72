#include "import/built_in/modeller.h"

namespace kiln {

glm::vec3 Modeller::in_ball() {
  for (;;) {
    const glm::vec3 point{between(-1, 1), between(-1, 1), between(-1, 1)};
    if (glm::dot(point, point) < 1) return point;
  }
}

uint32_t Modeller::vertex(glm::vec3 position, glm::vec3 normal, glm::vec3 color) {
  mesh.positions.push_back(position);
  mesh.normals.push_back(glm::normalize(normal));
  mesh.colors.emplace_back(glm::clamp(color, 0.0F, 1.0F), 1);
  return mesh.positions.size() - 1;
}

void Modeller::join_grid(uint32_t rows, uint32_t columns) {
  const uint32_t first = mesh.positions.size() - rows * columns;
  for (uint32_t row = 0; row + 1 < rows; ++row) {
    for (uint32_t column = 0; column + 1 < columns; ++column) {
      const uint32_t here = first + row * columns + column;
      mesh.triangles.emplace_back(here, here + 1, here + columns + 1);
      mesh.triangles.emplace_back(here, here + columns + 1, here + columns);
    }
  }
}

void Modeller::polygon(std::initializer_list<glm::vec3> corners, glm::vec3 color) {
  const std::span<const glm::vec3> at(corners);
  const glm::vec3 normal = glm::cross(at[1] - at[0], at[2] - at[0]);
  const uint32_t first = mesh.positions.size();
  for (const glm::vec3 corner : corners) {
    if (const uint32_t last = vertex(corner, normal, color); last >= first + 2)
      mesh.triangles.emplace_back(first, last - 1, last);
  }
}

void Modeller::box(glm::vec3 corner, const glm::mat3& edges, glm::vec3 color) {
  for (int axis = 0; axis < 3; ++axis) {
    const glm::vec3 u = edges[(axis + 1) % 3];
    const glm::vec3 v = edges[(axis + 2) % 3];
    const glm::vec3 far = corner + edges[axis];
    polygon({corner, corner + v, corner + u + v, corner + u}, color);
    polygon({far, far + u, far + u + v, far + v}, color);
  }
}

void Modeller::tube(std::span<const Ring> rings, int sides, glm::vec3 color) {
  std::vector<float> streaks(sides);
  for (float& streak : streaks) streak = between(-1, 1);
  glm::vec3 across = level_direction(between(0, kFullTurn)) + 0.3F * kUpwards;
  for (size_t index = 0; index < rings.size(); ++index) {
    const glm::vec3 along =
        glm::normalize(rings[std::min(index + 1, rings.size() - 1)].center - rings[index - (index > 0 ? 1 : 0)].center);
    across = glm::normalize(across - along * glm::dot(across, along));
    for (float& streak : streaks) streak = glm::mix(streak, between(-1.5F, 1.5F), 0.4F);
    for (int side = 0; side <= sides; ++side) {
      const glm::vec3 turn = level_direction(kFullTurn * static_cast<float>(side % sides) / static_cast<float>(sides));
      const glm::vec3 outwards = across * turn.x + glm::cross(along, across) * turn.z;
      const float streak = streaks[side % sides];
      vertex(rings[index].center + outwards * rings[index].radius * (1 + 0.09F * streak), outwards,
             color * (1 + 0.95F * glm::clamp(streak, -0.8F, 0.8F)));
    }
  }
  join_grid(rings.size(), sides + 1);
}

}  // namespace kiln
