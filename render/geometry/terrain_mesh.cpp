#include "render/geometry/terrain_mesh.h"

#include <tbb/parallel_for.h>

#include <cmath>
#include <glm/geometric.hpp>

#include "core/error.h"

namespace kiln {

Mesh terrain_mesh(const Image& surface, glm::vec2 extent) {
  const int columns = surface.rect().width;
  const int rows = surface.rect().height;
  if (surface.channels() != 4 || std::min(columns, rows) < 2) throw Error("a terrain's surface has the wrong shape");
  const glm::vec2 last(columns - 1, rows - 1);
  const auto point = [&](int x, int y) {
    x = std::clamp(x, 0, columns - 1);
    y = std::clamp(y, 0, rows - 1);
    const glm::vec2 ground = (glm::vec2(x, y) / last - 0.5F) * extent;
    return glm::vec3(ground.x, surface.at(0, x, y), ground.y);
  };

  Mesh mesh;
  const size_t vertices = surface.rect().size().area();
  mesh.positions.resize(vertices);
  mesh.normals.resize(vertices);
  mesh.uvs.resize(vertices);
  mesh.colors.resize(vertices);
  mesh.triangles.resize(size_t{2} * (columns - 1) * (rows - 1));
  tbb::parallel_for(0, rows, [&](int y) {
    for (int x = 0; x < columns; ++x) {
      const uint32_t own = y * columns + x;
      mesh.positions[own] = point(x, y);
      mesh.normals[own] =
          glm::normalize(glm::cross(point(x, y + 1) - point(x, y - 1), point(x + 1, y) - point(x - 1, y)));
      mesh.uvs[own] = glm::vec2(x, y) / last;
      mesh.colors[own] = {surface.at(1, x, y), surface.at(2, x, y), surface.at(3, x, y), 1};
      if (x == columns - 1 || y == rows - 1) continue;

      // Each square is cut along its more level diagonal, which follows ridges and valleys instead of notching them.
      const uint32_t south = own + columns;
      const bool falling =
          std::abs(point(x, y).y - point(x + 1, y + 1).y) <= std::abs(point(x + 1, y).y - point(x, y + 1).y);
      const size_t first = size_t{2} * (y * (columns - 1) + x);
      mesh.triangles[first] = {own, south, falling ? south + 1 : own + 1};
      mesh.triangles[first + 1] = {falling ? own : south, south + 1, own + 1};
    }
  });
  return mesh;
}

}  // namespace kiln
