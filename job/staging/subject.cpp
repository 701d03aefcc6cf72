#include "job/staging/subject.h"

#include <algorithm>

#include "job/staging/direction.h"

namespace kiln {
namespace {

constexpr int kMoments = 32;
// Past this many vertices in a snapshot, counting each instance, boxes stand in for the parts.
constexpr size_t kMaxVertices = 32'000'000;
// The share of the picture's width or height that the subject fills. The rest leaves room for its shadow.
constexpr double kFill = 0.84;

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

// One for something that is thin along an axis, falling to zero for something that has a body.
double flatness(const glm::dvec3& size, int axis) {
  const double face = std::min(size[(axis + 1) % 3], size[(axis + 2) % 3]);
  return face > 0 ? 1 - glm::smoothstep(0.1, 0.4, size[axis] / face) : 0;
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

std::vector<double> Subject::reach(std::span<const glm::dvec3> directions,
                                   const std::optional<ShadowReach>& shadow) const {
  std::vector<double> reaches(directions.size(), -std::numeric_limits<double>::infinity());
  const auto level_length = [](const glm::dvec3& vector) { return glm::length(glm::dvec2(vector.x, vector.z)); };
  const auto include = [&, centre = bounds_.centre()](const glm::dvec3& point) {
    const glm::dvec3 offset = point - centre;
    for (size_t i = 0; i < directions.size(); ++i) {
      const double along = turns_ ? offset.y * directions[i].y + level_length(offset) * level_length(directions[i])
                                  : glm::dot(offset, directions[i]);
      const double to_shadow = shadow ? glm::dot(shadow->offset, directions[i]) - directions[i].y +
                                            shadow->spread * level_length(directions[i])
                                      : 0;
      reaches[i] = std::max(reaches[i], along + (point.y - bounds_.low.y) * std::max(to_shadow, 0.0));
    }
  };
  for_each_point(include);
  if (std::isinf(reaches[0])) {
    for (const glm::vec3& corner : bounds_.corners()) include(corner);
  }
  return reaches;
}

Viewpoint flattering_viewpoint(const Subject& subject) {
  const glm::dvec3 size = subject.bounds().size();
  // Something long, such as a car or an animal, shows more of its side.
  double azimuth = glm::mix(32.0, 52.0, glm::smoothstep(size.x, 2 * size.x + 1e-30, size.z));
  azimuth = glm::mix(glm::mix(azimuth, 72.0, flatness(size, 0)), 16.0, flatness(size, 2));
  const double elevation = glm::mix(18.0, 10.0, std::max(flatness(size, 0), flatness(size, 2)));
  return {azimuth, glm::mix(elevation, 42.0, flatness(size, 1))};
}

PlacedCamera frame_subject(const Subject& subject, Viewpoint viewpoint, Camera lens, double aspect,
                           const std::optional<ShadowReach>& shadow) {
  const glm::dmat3 frame = facing(-direction_towards(viewpoint.azimuth, viewpoint.elevation));
  // The four sides of the view lean in by these slopes, and each must clear the subject.
  const glm::dvec2 slope = glm::dvec2(aspect, 1) * (lens.orthographic ? 0 : kFill * lens.half_height);
  const std::vector<double> reach =
      subject.reach(std::array{frame * glm::dvec3(1, 0, slope.x), frame * glm::dvec3(-1, 0, slope.x),
                               frame * glm::dvec3(0, 1, slope.y), frame * glm::dvec3(0, -1, slope.y), frame[2]},
                    shadow);
  const glm::dvec2 middle = glm::dvec2(reach[0] - reach[1], reach[2] - reach[3]) / 2.0;
  const glm::dvec2 half_size = glm::dvec2(reach[0] + reach[1], reach[2] + reach[3]) / 2.0;
  const double radius = subject.bounds().radius();
  double distance = reach[4] + radius / 100;
  if (lens.orthographic) {
    lens.half_height = static_cast<float>(std::max({half_size.x / aspect, half_size.y, radius / 1000}) / kFill);
    // Far enough back that the lowest rays start above a floor.
    distance += 8 * radius;
  } else {
    distance = std::max({distance, half_size.x / slope.x, half_size.y / slope.y});
  }
  return {.camera = lens,
          .orientation = frame,
          .position = subject.bounds().centre() + frame * glm::dvec3(middle, distance)};
}

}  // namespace kiln
