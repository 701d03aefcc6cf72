#include "import/model/repair.h"

#include <algorithm>

#include "import/model/round_parts.h"
#include "scene/finite.h"

namespace kiln {
namespace {

bool has_direction(const glm::vec3& vector) { return std::isnormal(glm::dot(vector, vector)); }

size_t drop_triangles_not_finite(Mesh& mesh) {
  if (all_finite(mesh.positions)) return 0;
  const size_t dropped = std::erase_if(mesh.triangles, [&](const glm::uvec3& corners) {
    return !all_finite(std::array{mesh.positions[corners.x], mesh.positions[corners.y], mesh.positions[corners.z]});
  });
  // The vertices stay, where they cannot stretch the bounds.
  const glm::vec3 inside = mesh.triangles.empty() ? glm::vec3(0) : mesh.positions[mesh.triangles[0].x];
  std::ranges::replace_if(mesh.positions, [](const glm::vec3& position) { return !all_finite(position); }, inside);
  return dropped;
}

void repair_normals(Mesh& mesh) {
  if (!std::ranges::all_of(mesh.normals, has_direction)) {
    const std::vector<glm::vec3> smooth = smooth_normals(mesh);
    for (size_t i = 0; i < smooth.size(); ++i) {
      if (!has_direction(mesh.normals[i])) mesh.normals[i] = smooth[i];
    }
  }
  for (glm::vec3& normal : mesh.normals) normal = glm::normalize(normal);
}

// Tangents that cannot be used are dropped, and made afresh if a material needs them.
void repair_tangents(MeshPart& part) {
  Mesh& mesh = part.mesh;
  const auto is_usable = [](const glm::vec4& tangent) { return has_direction(tangent); };
  if (mesh.normals.empty() || mesh.tangents.empty() || !std::ranges::all_of(mesh.tangents, is_usable))
    drop_tangents(part);
  for (glm::vec4& tangent : mesh.tangents) tangent = {glm::normalize(glm::vec3(tangent)), tangent.w < 0 ? -1 : 1};
}

void move_to_origin(MeshPart& part) {
  const glm::vec3 centre = part.bounds.centre();
  for (glm::vec3& position : part.mesh.positions) position -= centre;
  part.origin += centre;
  part.bounds = bounds_of(part.mesh);
}

}  // namespace

std::vector<glm::vec3> smooth_normals(const Mesh& mesh) {
  std::vector<glm::dvec3> sums(mesh.positions.size(), glm::dvec3(0));
  for (const glm::uvec3& corners : mesh.triangles) {
    const glm::dvec3 area = area_vector(mesh, corners);
    for (int corner = 0; corner < 3; ++corner) sums[corners[corner]] += area;
  }
  std::vector<glm::vec3> normals(sums.size());
  std::ranges::transform(sums, normals.begin(), [](const glm::dvec3& sum) {
    return glm::dot(sum, sum) > 0 ? glm::vec3(glm::normalize(sum)) : glm::vec3(0, 1, 0);
  });
  return normals;
}

size_t repair_in_place(MeshPart& part) {
  Mesh& mesh = part.mesh;
  const size_t dropped = mesh.kind == MeshKind::kTriangles ? drop_triangles_not_finite(mesh) : repair_round(mesh);
  for_each_attribute(part, []<class Element>(std::vector<Element>& values) {
    if (!std::is_floating_point_v<typename Element::value_type> || all_finite(values)) return;
    std::ranges::replace_if(values, [](const Element& value) { return !all_finite(value); }, Element(0));
  });
  // A triangle without area may gain some when its mesh deforms.
  if (!part.deforms()) {
    std::erase_if(mesh.triangles,
                  [&](const glm::uvec3& corners) { return area_vector(mesh, corners) == glm::dvec3(0); });
  }
  repair_normals(mesh);
  for (MorphTarget& target : part.targets) {
    if (mesh.normals.empty()) target.normals = {};
  }
  repair_tangents(part);
  part.bounds = bounds_of(mesh);
  return dropped;
}

size_t repair(MeshPart& part) {
  const size_t dropped = repair_in_place(part);
  for (glm::vec4& color : part.mesh.colors) color = glm::clamp(color, 0.0F, 1.0F);
  if (!part.deforms() && part.bounds.is_remote()) move_to_origin(part);
  return dropped;
}

}  // namespace kiln
