#include "job/staging/subject.h"

#include <algorithm>

namespace kiln {
namespace {

constexpr int kMoments = 32;
// Past this many vertices in a snapshot, counting each instance, boxes stand in for the parts.
constexpr size_t kMaxVertices = 32'000'000;

template <class Visit>
void for_each_point_of(const Snapshot& snapshot, size_t vertex_budget, const Visit& visit) {
  const bool only_scenery = snapshot.stand_ins.empty() && std::ranges::all_of(snapshot.parts, &PlacedPart::is_scenery);
  size_t vertices = 0;
  for (const PlacedPart& placed : snapshot.parts) vertices += placed.part->mesh.positions.size();
  for (const std::vector<PlacedPart>* parts : {&snapshot.parts, &snapshot.stand_ins}) {
    for (const PlacedPart& placed : *parts) {
      if (placed.is_scenery && !only_scenery) continue;
      const std::array<glm::vec3, 8> corners = placed.part->bounds.corners();
      std::span<const glm::vec3> points = corners;
      if (vertices < vertex_budget) points = placed.part->mesh.positions;
      for (const glm::vec3& point : points) visit(placed.to_world(point));
    }
  }
}

}  // namespace

Bounds rough_bounds(const Snapshot& snapshot) {
  Bounds bounds;
  for_each_point_of(snapshot, 0, [&](const glm::dvec3& point) { bounds.include(point); });
  return bounds;
}

template <class Visit>
void Subject::for_each_point(const Visit& visit) const {
  for_each_point_of(first_, kMaxVertices, visit);
  for (int moment = 1; moment <= kMoments && duration_ > 0; ++moment) {
    for_each_point_of(snapshot_of(objects_, duration_ * moment / kMoments), kMaxVertices / kMoments, visit);
  }
}

Subject::Subject(std::span<const SceneObject> objects, const Snapshot& first, double duration, bool turns)
    : objects_(objects), first_(first), duration_(duration), turns_(turns) {
  for_each_point([&](const glm::dvec3& point) { bounds_.include(point); });
  if (bounds_.empty() || bounds_.radius() == 0) bounds_ = {.low = glm::dvec3(-1), .high = glm::dvec3(1)};
}

std::vector<double> Subject::reach(std::span<const glm::dvec3> directions) const {
  std::vector<double> reaches(directions.size(), -std::numeric_limits<double>::infinity());
  const auto level_length = [](const glm::dvec3& vector) { return glm::length(glm::dvec2(vector.x, vector.z)); };
  const auto include = [&, centre = bounds_.centre()](const glm::dvec3& point) {
    const glm::dvec3 offset = point - centre;
    for (size_t i = 0; i < directions.size(); ++i) {
      const double along = turns_ ? offset.y * directions[i].y + level_length(offset) * level_length(directions[i])
                                  : glm::dot(offset, directions[i]);
      reaches[i] = std::max(reaches[i], along);
    }
  };
  for_each_point(include);
  if (std::isinf(reaches[0])) {
    for (const glm::vec3& corner : bounds_.corners()) include(corner);
  }
  return reaches;
}

}  // namespace kiln
