#include "render/geometry/solids.h"

#include <algorithm>
#include <glm/geometric.hpp>
#include <glm/mat3x3.hpp>
#include <glm/matrix.hpp>
#include <map>
#include <numeric>

namespace kiln {
namespace {

std::span<const Triangle> triangles_of(const Geometry& geometry, const MeshRange& range) {
  return std::span(geometry.triangles).subspan(range.first_triangle, range.triangle_count);
}

std::array<glm::dvec3, 3> corners_of(const Geometry& geometry, const Triangle& triangle) {
  const auto corner = [&](int i) { return glm::dvec3(geometry.vertices[triangle.vertices[i]].position); };
  return {corner(0), corner(1), corner(2)};
}

// Vertices that lie in one place get one number, so that they move together and no crack opens.
std::vector<uint32_t> weld(std::span<const Vertex> vertices) {
  std::vector<uint32_t> order(vertices.size());
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](uint32_t i) {
    return std::tuple(vertices[i].position.x, vertices[i].position.y, vertices[i].position.z);
  };
  std::ranges::sort(order, {}, place);
  std::vector<uint32_t> numbers(vertices.size());
  for (size_t i = 0; i < order.size(); ++i) {
    numbers[order[i]] = i > 0 && place(order[i]) == place(order[i - 1]) ? numbers[order[i - 1]] : order[i];
  }
  return numbers;
}

// By twice the clearance that SurfaceReader gives a ray, and by at most `most`.
void shrink(Geometry& geometry, const MeshRange& range, double most) {
  const std::span vertices = std::span(geometry.vertices).subspan(range.first_vertex, range.vertex_count);
  const std::vector<uint32_t> welded = weld(vertices);
  std::vector<glm::vec3> normals(vertices.size());
  std::vector<glm::vec3> extents(vertices.size());
  for (const Triangle& triangle : triangles_of(geometry, range)) {
    const auto [first, second, third] = corners_of(geometry, triangle);
    const glm::dvec3 across = glm::cross(second - first, third - first);
    if (across == glm::dvec3(0)) continue;
    for (int corner = 0; corner < 3; ++corner) {
      const uint32_t own = welded[triangle.vertices[corner] - range.first_vertex];
      normals[own] += glm::normalize(across);
      extents[own] = glm::max(extents[own], glm::vec3(glm::abs(second - first) + glm::abs(third - first)));
    }
  }
  const auto largest = [](const glm::vec3& v) { return std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}); };
  for (size_t i = 0; i < vertices.size(); ++i) {
    const glm::vec3& normal = normals[welded[i]];
    const glm::vec3& extent = extents[welded[i]];
    if (largest(normal) == 0) continue;
    const glm::vec3 clearance = (glm::abs(vertices[i].position) + extent) * 0x1p-20F + largest(extent) * 0x1p-24F;
    vertices[i].position -= normal / largest(normal) * glm::min(2.0F * clearance, static_cast<float>(most));
  }
}

// As the surface of a lake does.
bool faces_up(const MeshMeasures& measures, const Part& part) {
  // The rows of the transform are its transpose's columns.
  const glm::dvec3 normal = glm::inverse(glm::dmat3(part.row_x, part.row_y, part.row_z)) * measures.net_area;
  return normal.y > 0.95 * glm::length(normal) && glm::length(measures.net_area) > 0.5 * measures.area;
}

}  // namespace

MeshMeasures measure_mesh(const Geometry& geometry, const MeshRange& range) {
  MeshMeasures measures;
  const glm::dvec3 origin = geometry.vertices[range.first_vertex].position;
  for (const Triangle& triangle : triangles_of(geometry, range)) {
    const auto [first, second, third] = corners_of(geometry, triangle);
    const glm::dvec3 area = glm::cross(second - first, third - first) / 2.0;
    measures.net_area += area;
    measures.area += glm::length(area);
    measures.volume += glm::dot(area, first - origin) / 3;
  }
  return measures;
}

void prepare_solids(Geometry& geometry) {
  std::map<uint32_t, MeshMeasures> meshes;
  for (size_t i = 0; i < geometry.parts.size(); ++i) {
    Part& part = geometry.parts[i];
    const MeshRange& range = geometry.ranges[i];
    // A ray may pass one face of a see-through solid and meet the other.
    if ((part.flags & (Part::kSolid | Part::kSeeThrough | Part::kRound)) != Part::kSolid || range.triangle_count == 0)
      continue;
    const auto [entry, is_new] = meshes.try_emplace(range.first_triangle);
    MeshMeasures& measures = entry->second;
    if (is_new) measures = measure_mesh(geometry, range);
    const bool has_inside = measures.is_closed() && measures.volume > 0;
    // A tenth of a pane's thickness.
    if (is_new && has_inside) shrink(geometry, range, 0.2 * measures.volume / measures.area);
    if (!measures.is_closed()) part.flags |= Part::kOpen;
    if (has_inside || faces_up(measures, part)) part.flags |= Part::kHoldsMedium;
    geometry.any_flags |= part.flags;
  }
}

}  // namespace kiln
