#include "job/staging/shapes.h"

#include "job/staging/direction.h"

namespace kiln {
namespace {

// The outline strays from a circle by 1/7,500 of the radius: a seventh of a pixel on a sphere 2,000 pixels across.
constexpr uint32_t kSphereColumns = 192;
constexpr uint32_t kSphereRows = kSphereColumns / 2;

MeshPart part_of(Mesh mesh) {
  const Bounds bounds = Bounds::of(mesh.positions);
  return {.mesh = std::move(mesh), .bounds = bounds};
}

void add_square(Mesh& mesh, const glm::vec3& normal, float distance) {
  const glm::mat3 frame = facing(-normal);
  const auto first = static_cast<uint32_t>(mesh.positions.size());
  for (const glm::vec2 uv : {glm::vec2(0, 0), glm::vec2(0, 1), glm::vec2(1, 1), glm::vec2(1, 0)}) {
    mesh.positions.push_back(frame * glm::vec3(uv.x - 0.5F, 0.5F - uv.y, distance));
    mesh.uvs.push_back(uv);
  }
  mesh.triangles.push_back(first + glm::uvec3(0, 1, 2));
  mesh.triangles.push_back(first + glm::uvec3(0, 2, 3));
}

}  // namespace

MeshPart unit_sphere() {
  Mesh mesh;
  for (uint32_t row = 0; row <= kSphereRows; ++row) {
    for (uint32_t column = 0; column <= kSphereColumns; ++column) {
      // The seam and the poles must close exactly.
      glm::vec3 point =
          direction_towards(360.0 * (column % kSphereColumns) / kSphereColumns - 180, 90 - 180.0 * row / kSphereRows);
      if (row % kSphereRows == 0) point.x = point.z = 0;
      mesh.positions.push_back(point);
      mesh.uvs.push_back(glm::vec2(column, row) / glm::vec2(kSphereColumns, kSphereRows));
      if (row == kSphereRows || column == kSphereColumns) continue;
      const uint32_t here = row * (kSphereColumns + 1) + column;
      const uint32_t below = here + kSphereColumns + 1;
      if (row + 1 < kSphereRows) mesh.triangles.emplace_back(here, below, below + 1);
      if (row > 0) mesh.triangles.emplace_back(here, below + 1, here + 1);
    }
  }
  mesh.normals = mesh.positions;
  return part_of(std::move(mesh));
}

MeshPart unit_plane() {
  Mesh mesh;
  add_square(mesh, {0, 1, 0}, 0);
  return part_of(std::move(mesh));
}

MeshPart unit_box() {
  Mesh mesh;
  for (int axis = 0; axis < 3; ++axis) {
    for (const float sign : {1.0F, -1.0F}) add_square(mesh, sign * glm::mat3(1)[axis], 0.5F);
  }
  return part_of(std::move(mesh));
}

}  // namespace kiln
