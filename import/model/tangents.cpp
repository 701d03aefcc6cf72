#include <meshoptimizer.h>

#include <algorithm>
#include <array>

#include "import/model/repair.h"

namespace kiln {
namespace {

constexpr uint32_t kNoVertex = ~0U;

// A triangle is mirrored if its texture is seen from behind.
enum Side : uint8_t { kPlain, kMirrored, kUnmapped };

// The part of a vector that lies in the surface, at unit length, or zero.
glm::dvec3 along_surface(const glm::dvec3& vector, const glm::dvec3& normal) {
  const glm::dvec3 flat = vector - (normal * glm::dot(normal, vector));
  return glm::dot(flat, flat) > 0 ? glm::normalize(flat) : flat;
}

// Vertices that are equal in position, normal and uv share a tangent, however they are indexed.
std::vector<uint32_t> weld(const Mesh& mesh, const std::vector<glm::vec2>& uvs) {
  const std::array<meshopt_Stream, 3> streams{{{mesh.positions.data(), sizeof(glm::vec3), sizeof(glm::vec3)},
                                               {mesh.normals.data(), sizeof(glm::vec3), sizeof(glm::vec3)},
                                               {uvs.data(), sizeof(glm::vec2), sizeof(glm::vec2)}}};
  std::vector<uint32_t> groups(mesh.positions.size());
  meshopt_generateVertexRemapMulti(groups.data(), &mesh.triangles[0].x, 3 * mesh.triangles.size(), groups.size(),
                                   streams.data(), streams.size());
  return groups;
}

class TangentBuilder {
 public:
  TangentBuilder(const Mesh& mesh, const std::vector<glm::vec2>& uvs)
      : groups_(weld(mesh, uvs)), sums_(groups_.size(), {glm::vec3(0), glm::vec3(0)}) {
    sides_.reserve(mesh.triangles.size());
    for (const glm::uvec3& corners : mesh.triangles) sides_.push_back(add_triangle(mesh, uvs, corners));
  }

  void apply(MeshPart& part) const {
    Mesh& mesh = part.mesh;
    mesh.tangents.assign(mesh.positions.size(), {1, 0, 0, 1});
    // For each original vertex, the vertex that serves each side.
    std::vector<std::array<uint32_t, 2>> servers(mesh.positions.size(), {kNoVertex, kNoVertex});
    for (size_t triangle = 0; triangle < sides_.size(); ++triangle) {
      for (int corner = 0; corner < 3; ++corner) {
        const uint32_t vertex = mesh.triangles[triangle][corner];
        const Side side = side_at(triangle, vertex);
        uint32_t& server = servers[vertex][side];
        if (server == kNoVertex) {
          server = servers[vertex][1 - side] == kNoVertex ? vertex : duplicate_vertex(part, vertex);
          mesh.tangents[server] = tangent_at(vertex, side, mesh.normals[vertex]);
        }
        mesh.triangles[triangle][corner] = server;
      }
    }
  }

 private:
  Side add_triangle(const Mesh& mesh, const std::vector<glm::vec2>& uvs, const glm::uvec3& corners) {
    const std::array<glm::dvec3, 3> points{mesh.positions[corners.x], mesh.positions[corners.y],
                                           mesh.positions[corners.z]};
    const glm::dvec2 first = uvs[corners.y] - uvs[corners.x];
    const glm::dvec2 second = uvs[corners.z] - uvs[corners.x];
    const double uv_area = (first.x * second.y) - (second.x * first.y);
    if (!std::isnormal(uv_area)) return kUnmapped;
    // v runs down the image, so a texture seen from the front has a negative area.
    const Side side = uv_area < 0 ? kPlain : kMirrored;
    const glm::dvec3 along_u = ((points[1] - points[0]) * second.y - (points[2] - points[0]) * first.y) / uv_area;
    for (int corner = 0; corner < 3; ++corner) {
      const glm::dvec3 normal = mesh.normals[corners[corner]];
      const double cosine = glm::dot(along_surface(points[(corner + 1) % 3] - points[corner], normal),
                                     along_surface(points[(corner + 2) % 3] - points[corner], normal));
      const double angle = std::acos(std::clamp(cosine, -1.0, 1.0));
      sums_[groups_[corners[corner]]][side] += glm::vec3(angle * along_surface(along_u, normal));
    }
    return side;
  }

  // A triangle without a direction of its own takes that of its neighbours.
  Side side_at(size_t triangle, uint32_t vertex) const {
    if (sides_[triangle] != kUnmapped) return sides_[triangle];
    return sums_[groups_[vertex]][kPlain] == glm::vec3(0) ? kMirrored : kPlain;
  }

  glm::vec4 tangent_at(uint32_t vertex, Side side, const glm::vec3& normal) const {
    glm::dvec3 tangent = along_surface(sums_[groups_[vertex]][side], normal);
    if (tangent == glm::dvec3(0)) {
      tangent = along_surface(std::abs(normal.x) < 0.9F ? glm::dvec3(1, 0, 0) : glm::dvec3(0, 0, 1), normal);
    }
    return {tangent, side == kPlain ? 1 : -1};
  }

  std::vector<uint32_t> groups_;
  std::vector<std::array<glm::vec3, 2>> sums_;
  std::vector<Side> sides_;
};

}  // namespace

void add_tangents(MeshPart& part, int uv_set) {
  const std::vector<glm::vec2>& uvs = uv_set == 0 ? part.mesh.uvs : part.mesh.second_uvs;
  if (part.mesh.normals.empty() || uvs.empty() || part.mesh.triangles.empty()) return;
  TangentBuilder(part.mesh, uvs).apply(part);
  part.tangent_uv_set = uv_set;
}

void drop_tangents(MeshPart& part) {
  part.mesh.tangents = {};
  part.tangent_uv_set.reset();
  for (MorphTarget& target : part.targets) target.tangents = {};
}

}  // namespace kiln
