#include "import/built_in/modeller.h"

namespace kiln {

glm::vec3 Modeller::in_ball() {
  for (;;) {
    const glm::vec3 point{between(-1, 1), between(-1, 1), between(-1, 1)};
    if (glm::dot(point, point) < 1) return point;
  }
}

uint32_t Modeller::vertex(glm::vec3 position, glm::vec3 normal, Paint paint) {
  mesh.positions.push_back(position);
  mesh.normals.push_back(glm::normalize(normal));
  mesh.colors.emplace_back(glm::clamp(paint.color, 0.0F, 1.0F), 1);
  mesh.uvs.emplace_back(static_cast<float>(paint.finish) + 0.5F, 0);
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

void Modeller::join_fan(uint32_t corners) {
  const uint32_t first = mesh.positions.size() - corners;
  for (uint32_t last = first + 2; last < first + corners; ++last) mesh.triangles.emplace_back(first, last - 1, last);
}

void Modeller::polygon(std::initializer_list<glm::vec3> corners, Paint paint) {
  const std::span<const glm::vec3> at(corners);
  const glm::vec3 normal = glm::cross(at[1] - at[0], at[2] - at[0]);
  for (const glm::vec3 corner : corners) vertex(corner, normal, paint);
  join_fan(corners.size());
}

void Modeller::box(glm::vec3 corner, const glm::mat3& edges, Paint paint) {
  for (int axis = 0; axis < 3; ++axis) {
    const glm::vec3 u = edges[(axis + 1) % 3];
    const glm::vec3 v = edges[(axis + 2) % 3];
    const glm::vec3 far = corner + edges[axis];
    polygon({corner, corner + v, corner + u + v, corner + u}, paint);
    polygon({far, far + u, far + u + v, far + v}, paint);
  }
}

void Modeller::tube(std::span<const Ring> rings, int sides, Paint paint) {
  SplitMix random(next());
  glm::vec3 across = level_direction(random.between(0, kFullTurn)) + 0.3F * kUpwards;
  std::vector<float> streaks(sides);
  for (size_t index = 0; index < rings.size(); ++index) {
    const Ring& ring = rings[index];
    const glm::vec3 along =
        glm::normalize(rings[std::min(index + 1, rings.size() - 1)].center - rings[index - (index > 0 ? 1 : 0)].center);
    across = glm::normalize(across - along * glm::dot(across, along));
    for (float& streak : streaks) streak = glm::mix(streak, random.between(-1.5F, 1.5F), 0.3F);
    for (int side = 0; side <= sides; ++side) {
      const float angle = kFullTurn * share_of(side % sides, sides);
      const glm::vec3 outwards = across * std::cos(angle) + glm::cross(along, across) * std::sin(angle);
      const float streak = streaks[side % sides];
      const float root = 5 * angle + 1.3F * std::sin(2 * angle);
      vertex(ring.center + outwards * ring.radius * (1 + 0.06F * streak + ring.buttress * std::sin(root)),
             outwards - glm::cross(along, outwards) * (3 * ring.buttress * std::cos(root)),
             paint * (1 + 0.3F * streak));
    }
  }
  join_grid(rings.size(), sides + 1);
}

void Modeller::stain_foot(glm::vec3 stain, float height) {
  for (size_t index = 0; glm::vec4& color : mesh.colors)
    color *= glm::vec4(glm::mix(stain, glm::vec3(1), glm::smoothstep(0.0F, height, mesh.positions[index++].y)), 1);
}

}  // namespace kiln
