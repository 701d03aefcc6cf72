#include <algorithm>
#include <array>
#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/vec2.hpp>
#include <queue>

#include "core/error.h"
#include "import/model/mesh_builder.h"

namespace kiln {
namespace {

// An outline takes some tens of steps for each corner. One that piles its corners on each other can take their square.
constexpr size_t kStepsPerCorner = 2048;

using Ear = std::array<glm::dvec2, 3>;

// Positive where the path turns left.
double turn(const glm::dvec2& from, const glm::dvec2& via, const glm::dvec2& to) {
  return (via.x - from.x) * (to.y - from.y) - (via.y - from.y) * (to.x - from.x);
}

struct Box {
  glm::dvec2 low;
  glm::dvec2 high;

  bool touches(const Ear& ear) const {
    if (glm::any(glm::lessThan(glm::max(ear[0], glm::max(ear[1], ear[2])), low)) ||
        glm::any(glm::lessThan(high, glm::min(ear[0], glm::min(ear[1], ear[2]))))) {
      return false;
    }
    for (int i = 0; i < 3; ++i) {
      const glm::dvec2& from = ear[i];
      const glm::dvec2& to = ear[(i + 1) % 3];
      const glm::dvec2 innermost(to.y < from.y ? high.x : low.x, to.x > from.x ? high.y : low.y);
      if (turn(from, to, innermost) < 0) return false;
    }
    return true;
  }
};

// Cuts off one corner at a time that holds no other, the one with the shortest cut first. That keeps the triangles of
// a bent polygon near its outline.
class EarClipper {
 public:
  EarClipper(std::span<const uint32_t> indices, std::span<const glm::vec3> positions, const glm::dvec3& normal)
      : indices_(indices), positions_(positions), steps_left_(kStepsPerCorner * indices.size()) {
    const glm::dvec3 axis = std::abs(normal.x) < 0.5 ? glm::dvec3(1, 0, 0) : glm::dvec3(0, 1, 0);
    const glm::dvec3 across = glm::normalize(glm::cross(normal, axis));
    const glm::dvec3 up = glm::cross(normal, across);
    const auto count = static_cast<uint32_t>(indices.size());
    corners_.reserve(count);
    for (uint32_t i = 0; i < count; ++i) {
      // Rounded to floats, whose products are exact in doubles, and scaled so that they cannot overflow.
      const glm::dvec3 offset = (position(i) - position(0)) / 4.0;
      const glm::vec2 point(glm::dot(offset, across), glm::dot(offset, up));
      corners_.push_back({.point = point, .previous = (i + count - 1) % count, .next = (i + 1) % count});
    }
    for (uint32_t i = 0; i < count; ++i) {
      // An ear that holds any corner holds one that is not convex.
      if (offer(i) != Rank::kConvex) tree_.push_back({.corner = i});
    }
    build_tree(tree_);
  }

  void clip(std::vector<glm::uvec3>& triangles) {
    for (size_t left = corners_.size(); left > 2;) {
      Candidate best = candidates_.top();
      candidates_.pop();
      Corner& tip = corners_[best.corner];
      if (best.version != tip.version) continue;
      if (best.rank == Rank::kConvex && holds_corner(ear_at(best.corner), tree_)) {
        best.rank = Rank::kBlocked;
        candidates_.push(best);
        continue;
      }
      triangles.emplace_back(indices_[tip.previous], indices_[best.corner], indices_[tip.next]);
      tip.is_cut = true;
      corners_[tip.previous].next = tip.next;
      corners_[tip.next].previous = tip.previous;
      offer(tip.previous);
      offer(tip.next);
      --left;
    }
  }

 private:
  // Only a polygon that crosses itself runs out of the first two.
  enum class Rank : uint8_t { kEmpty, kConvex, kBlocked, kReflex };

  struct Corner {
    glm::dvec2 point;
    uint32_t previous = 0;
    uint32_t next = 0;
    // Counts the changes of its neighbours, which outdate its candidates.
    uint32_t version = 0;
    bool is_cut = false;
  };

  struct Candidate {
    Rank rank;
    double cut_length;
    uint32_t corner;
    uint32_t version;

    auto operator<=>(const Candidate&) const = default;
  };

  // A range of these is a k-d tree. Its root is in the middle, and has the bounds of all.
  struct TreeNode {
    uint32_t corner = 0;
    Box bounds{};
  };

  glm::dvec3 position(uint32_t corner) const { return positions_[indices_[corner]]; }

  Ear ear_at(uint32_t corner) const {
    const Corner& tip = corners_[corner];
    return {corners_[tip.previous].point, tip.point, corners_[tip.next].point};
  }

  Rank offer(uint32_t corner) {
    const auto [from, via, to] = ear_at(corner);
    const double bend = turn(from, via, to);
    // A corner on a straight edge waits for a triangle with an area, so that its normal and uv are not lost.
    Rank rank = bend > 0 ? Rank::kConvex : Rank::kReflex;
    if (bend == 0 && glm::dot(via - from, to - via) <= 0) rank = Rank::kEmpty;
    Corner& tip = corners_[corner];
    candidates_.push({rank, glm::distance(position(tip.previous), position(tip.next)), corner, ++tip.version});
    return rank;
  }

  void build_tree(std::span<TreeNode> nodes) const {
    if (nodes.empty()) return;
    const auto point = [&](const TreeNode& node) { return corners_[node.corner].point; };
    Box bounds{point(nodes[0]), point(nodes[0])};
    for (const TreeNode& node : nodes) bounds = {glm::min(bounds.low, point(node)), glm::max(bounds.high, point(node))};
    const int axis = bounds.high.x - bounds.low.x < bounds.high.y - bounds.low.y ? 1 : 0;
    const size_t middle = nodes.size() / 2;
    std::ranges::nth_element(nodes, nodes.begin() + middle, {},
                             [&](const TreeNode& node) { return point(node)[axis]; });
    nodes[middle].bounds = bounds;
    build_tree(nodes.first(middle));
    build_tree(nodes.subspan(middle + 1));
  }

  bool holds_corner(const Ear& ear, std::span<const TreeNode> nodes) {
    if (nodes.empty()) return false;
    if (--steps_left_ == 0) {
      throw InputError("a concave face of {} corners is too tangled to split; export triangles", corners_.size());
    }
    const size_t middle = nodes.size() / 2;
    if (!nodes[middle].bounds.touches(ear)) return false;
    const Corner& corner = corners_[nodes[middle].corner];
    // The bridge to a hole visits its ends twice.
    if (!corner.is_cut && std::ranges::count(ear, corner.point) == 0 && Box{corner.point, corner.point}.touches(ear)) {
      return true;
    }
    return holds_corner(ear, nodes.first(middle)) || holds_corner(ear, nodes.subspan(middle + 1));
  }

  std::span<const uint32_t> indices_;
  std::span<const glm::vec3> positions_;
  size_t steps_left_;
  std::vector<Corner> corners_;
  std::vector<TreeNode> tree_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates_;
};

}  // namespace

void triangulate(std::span<const uint32_t> corners, std::span<const glm::vec3> positions,
                 std::vector<glm::uvec3>& triangles) {
  const size_t count = corners.size();
  if (count > 3) {
    const auto edge = [&](size_t from, size_t to) {
      return glm::dvec3(positions[corners[to]]) - glm::dvec3(positions[corners[from]]);
    };
    glm::dvec3 normal(0);
    for (size_t i = 2; i < count; ++i) normal += glm::cross(edge(0, i - 1), edge(0, i));
    bool is_convex = true;
    for (size_t from = count - 2, via = count - 1, to = 0; to < count; from = via, via = to++) {
      is_convex &= glm::dot(normal, glm::cross(edge(from, via), edge(via, to))) > 0;
    }
    if (!is_convex && std::isnormal(glm::dot(normal, normal))) {
      EarClipper(corners, positions, normal / glm::length(normal)).clip(triangles);
      return;
    }
  }
  for (size_t i = 2; i < count; ++i) triangles.emplace_back(corners[0], corners[i - 1], corners[i]);
}

}  // namespace kiln
