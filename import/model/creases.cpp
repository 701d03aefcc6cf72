#include <meshoptimizer.h>

#include <numeric>
#include <span>

#include "import/model/repair.h"

namespace kiln {
namespace {

constexpr float kCreaseCosine = 0.819F;
// Each triangle at a point is compared with every other there. Past this many, as at the tip of a cone, they stay flat.
constexpr size_t kMaxFan = 128;

// For each point in space, the corners that lie on it, as 3 x triangle + corner.
class Fans {
 public:
  explicit Fans(const Mesh& mesh) : corners_(3 * mesh.triangles.size()) {
    const std::span vertices(&mesh.triangles[0].x, corners_.size());
    std::vector<uint32_t> points(mesh.positions.size());
    starts_.resize(1 + meshopt_generateVertexRemap(points.data(), nullptr, points.size(), mesh.positions.data(),
                                                   points.size(), sizeof(glm::vec3)));
    for (const uint32_t vertex : vertices) ++starts_[points[vertex]];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (uint32_t corner = 0; corner < vertices.size(); ++corner)
      corners_[--starts_[points[vertices[corner]]]] = corner;
  }

  size_t size() const { return starts_.size() - 1; }
  std::span<const uint32_t> operator[](size_t point) const {
    return std::span(corners_).subspan(starts_[point], starts_[point + 1] - starts_[point]);
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> corners_;
};

struct Facet {
  glm::vec3 normal{0};
  float area = 0;
};

Facet facet_of(const Mesh& mesh, const glm::uvec3& corners) {
  const glm::dvec3 area = area_vector(mesh, corners);
  const double length = glm::length(area);
  return std::isnormal(length) ? Facet{area / length, static_cast<float>(length)} : Facet{};
}

// Weighing by area keeps a large flat face flat beside its narrow bevel.
glm::vec3 normal_among(const Facet& own, std::span<const Facet> fan) {
  if (fan.size() > kMaxFan) return own.normal;
  glm::dvec3 sum(0);
  for (const Facet& other : fan) {
    if (glm::dot(own.normal, other.normal) > kCreaseCosine) sum += other.normal * other.area;
  }
  return sum == glm::dvec3(0) ? own.normal : glm::vec3(glm::normalize(sum));
}

}  // namespace

void add_creased_normals(MeshPart& part) {
  Mesh& mesh = part.mesh;
  if (!mesh.normals.empty() || mesh.triangles.empty()) return;
  const Fans fans(mesh);
  mesh.normals.assign(mesh.positions.size(), glm::vec3(0));
  std::vector<Facet> facets;
  for (size_t point = 0; point < fans.size(); ++point) {
    facets.clear();
    for (const uint32_t corner : fans[point]) facets.push_back(facet_of(mesh, mesh.triangles[corner / 3]));
    for (size_t i = 0; i < facets.size(); ++i) {
      const glm::vec3 normal = normal_among(facets[i], facets);
      if (normal == glm::vec3(0)) continue;
      uint32_t& vertex = mesh.triangles[fans[point][i] / 3][static_cast<int>(fans[point][i] % 3)];
      if (mesh.normals[vertex] != glm::vec3(0) && mesh.normals[vertex] != normal)
        vertex = duplicate_vertex(part, vertex);
      mesh.normals[vertex] = normal;
    }
  }
}

}  // namespace kiln
