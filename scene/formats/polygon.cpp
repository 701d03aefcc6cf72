#include "scene/formats/polygon.h"

#include <algorithm>
#include <glm/geometric.hpp>

#include "core/error.h"

namespace kiln {
namespace {

constexpr uint32_t kNoCorner = ~0U;

class Polygon {
 public:
  Polygon(std::span<const uint32_t> corners, std::span<const glm::vec3> positions)
      : ring_(corners.begin(), corners.end()), positions_(positions) {
    for (size_t i = 2; i < ring_.size(); ++i)
      normal_ += glm::cross(edge(ring_[0], ring_[i - 1]), edge(ring_[0], ring_[i]));
  }

  bool is_convex() const {
    for (size_t i = 0; i < ring_.size(); ++i) {
      if (turn(ear_at(i)) < 0) return false;
    }
    return true;
  }

  // Cuts off one corner at a time that holds no other. A polygon that crosses itself runs out of those.
  void clip_ears(std::vector<glm::uvec3>& triangles) {
    // A corner that was refused stays so until a neighbour or what blocked it is cut off. Testing it again on each lap
    // would take cubic time on a spiral.
    std::vector<uint32_t> blockers(ring_.size(), kNoCorner);
    for (size_t i = 0, refused = 0; ring_.size() > 3 && refused < ring_.size(); i %= ring_.size()) {
      if (blockers[i] == kNoCorner) blockers[i] = blocker_of(ear_at(i));
      if (blockers[i] != kNoCorner) {
        ++i;
        ++refused;
        continue;
      }
      triangles.push_back(ear_at(i));
      std::ranges::replace(blockers, ring_[i], kNoCorner);
      blockers[(i + ring_.size() - 1) % ring_.size()] = blockers[(i + 1) % ring_.size()] = kNoCorner;
      blockers.erase(blockers.begin() + i);
      ring_.erase(ring_.begin() + i++);
      refused = 0;
    }
  }

  void fan(std::vector<glm::uvec3>& triangles) const {
    for (size_t i = 2; i < ring_.size(); ++i) triangles.emplace_back(ring_[0], ring_[i - 1], ring_[i]);
  }

 private:
  glm::dvec3 edge(uint32_t from, uint32_t to) const {
    return glm::dvec3(positions_[to]) - glm::dvec3(positions_[from]);
  }

  // Positive where three corners turn the way that the whole polygon does.
  double turn(const glm::uvec3& path) const {
    return glm::dot(normal_, glm::cross(edge(path.x, path.y), edge(path.y, path.z)));
  }

  glm::uvec3 ear_at(size_t i) const {
    return {ring_[(i + ring_.size() - 1) % ring_.size()], ring_[i], ring_[(i + 1) % ring_.size()]};
  }

  // A corner that lies in the ear, or its own tip if that points inwards.
  uint32_t blocker_of(const glm::uvec3& ear) const {
    if (turn(ear) < 0) return ear.y;
    const auto inside = std::ranges::find_if(ring_, [&](uint32_t corner) { return holds(ear, corner); });
    return inside == ring_.end() ? kNoCorner : *inside;
  }

  bool holds(const glm::uvec3& ear, uint32_t corner) const {
    // The bridge to a hole visits its ends twice.
    for (int i = 0; i < 3; ++i) {
      if (turn({ear[(i + 2) % 3], ear[i], corner}) < 0 || positions_[corner] == positions_[ear[i]]) return false;
    }
    return turn(ear) > 0;
  }

  std::vector<uint32_t> ring_;
  std::span<const glm::vec3> positions_;
  glm::dvec3 normal_{0};
};

}  // namespace

void triangulate(std::span<const uint32_t> corners, std::span<const glm::vec3> positions,
                 std::vector<glm::uvec3>& triangles) {
  if (corners.size() == 3) triangles.emplace_back(corners[0], corners[1], corners[2]);
  if (corners.size() <= 3) return;
  Polygon polygon(corners, positions);
  if (!polygon.is_convex()) {
    if (corners.size() > kMaxConcaveCorners) {
      throw InputError("a concave face has {} corners, but the limit is {}; export triangles", corners.size(),
                       kMaxConcaveCorners);
    }
    polygon.clip_ears(triangles);
  }
  polygon.fan(triangles);
}

}  // namespace kiln
