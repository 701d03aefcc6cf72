#include "render/geometry/object_mesh.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <glm/geometric.hpp>
#include <numeric>
#include <tuple>

namespace kiln {
namespace {

struct SeamVertex {
  glm::vec3 position;
  bool is_fixed;
  uint32_t number;

  auto order() const { return std::tuple(position.x, position.y, position.z, is_fixed, number); }
};

// What a triangle adds to the points at its corners.
struct FaceShare {
  glm::vec3 normal;
  glm::vec3 weights;
};

FaceShare share_of(const ObjectPart& part, const glm::uvec3& corners, bool by_angle) {
  const auto at = [&](int nth) { return glm::dvec3(part.mesh.positions[corners[nth % 3]]); };
  const glm::dvec3 across = glm::cross(at(1) - at(0), at(2) - at(0));
  FaceShare share{unit_or_zero(across), glm::vec3(across == glm::dvec3(0) ? 0 : 1)};
  // Only diced vertices are off the seams, and the faces around those hardly differ.
  for (int nth = 0; nth < 3 && by_angle; ++nth) {
    if (!part.on_seam.empty() && part.on_seam[corners[nth]] == 0) continue;
    share.weights[nth] *= std::atan2(glm::length(across), glm::dot(at(nth + 1) - at(nth), at(nth + 2) - at(nth)));
  }
  return share;
}

}  // namespace

glm::vec3 unit_or_zero(const glm::dvec3& direction) {
  const double length = glm::length(direction);
  return length > 0 ? direction / length : glm::dvec3(0);
}

WeldedPoints::WeldedPoints(std::span<const ObjectPart> parts) {
  std::vector<SeamVertex> seams;
  for (const auto& [mesh, is_displaced, on_seam] : parts) {
    for (uint32_t i = 0; i < mesh.positions.size(); ++i) {
      if (on_seam.empty() || on_seam[i] != 0) seams.push_back({mesh.positions[i], !is_displaced, starts_.back() + i});
    }
    starts_.push_back(starts_.back() + mesh.positions.size());
  }
  tbb::parallel_sort(seams, [](const SeamVertex& a, const SeamVertex& b) { return a.order() < b.order(); });
  points_.resize(starts_.back());
  std::iota(points_.begin(), points_.end(), 0);
  for (size_t i = 1; i < seams.size(); ++i) {
    if (seams[i].position == seams[i - 1].position) points_[seams[i].number] = points_[seams[i - 1].number];
  }
}

size_t WeldedPoints::part_of(uint32_t point) const {
  return std::ranges::upper_bound(starts_, point) - starts_.begin() - 1;
}

std::vector<glm::vec3> WeldedPoints::mean_normals(std::span<const ObjectPart> parts, Mean mean) const {
  constexpr size_t kBatch = 1 << 16;
  std::vector<glm::vec3> sums(size());
  std::vector<float> weights(size());
  std::vector<FaceShare> shares;
  for (size_t index = 0; index < parts.size(); ++index) {
    const Mesh& mesh = parts[index].mesh;
    const std::span<const uint32_t> points = of(index);
    const bool of_vertices = mean == Mean::kOfShadingByAngle && !mesh.normals.empty();
    for (size_t first = 0; first < mesh.triangles.size(); first += kBatch) {
      shares.resize(std::min(kBatch, mesh.triangles.size() - first));
      tbb::parallel_for(size_t{0}, shares.size(), [&](size_t i) {
        shares[i] = share_of(parts[index], mesh.triangles[first + i], mean != Mean::kOfFaces);
      });
      // In order, so that the sums have the same bits on any number of threads.
      for (size_t i = 0; i < shares.size(); ++i) {
        for (int nth = 0; nth < 3; ++nth) {
          const uint32_t vertex = mesh.triangles[first + i][nth];
          sums[points[vertex]] += (of_vertices ? mesh.normals[vertex] : shares[i].normal) * shares[i].weights[nth];
          weights[points[vertex]] += shares[i].weights[nth];
        }
      }
    }
  }
  tbb::parallel_for(size_t{0}, sums.size(), [&](size_t i) { sums[i] *= weights[i] > 1e-30F ? 1 / weights[i] : 0; });
  return sums;
}

}  // namespace kiln
