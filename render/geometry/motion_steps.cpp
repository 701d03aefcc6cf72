#include "render/geometry/motion_steps.h"

#include <tbb/parallel_for.h>

#include <glm/gtc/matrix_access.hpp>
#include <glm/matrix.hpp>
#include <numeric>

#include "core/error.h"
#include "render/geometry/object_mesh.h"
#include "scene/motion.h"

namespace kiln {
namespace {

// Radians. Half way between two steps, what turns so far is 0.12% too small.
constexpr double kTurnInStep = 0.1;
// With its share of the tree, each costs about 200 bytes. Past this, as with a million tumbling particles, steps are
// wider.
constexpr size_t kMostAddedSteps = 2'000'000;

template <class Step, class Value>
auto blend_steps(std::span<Step> steps, double time, const Value& value_of) {
  const auto [before, share] = StepBlend(steps.size(), time);
  return value_of(steps[before]) * static_cast<float>(1 - share) +
         value_of(steps[before + 1]) * static_cast<float>(share);
}

// Axes that follow the triangle. They are zero if it has no area.
glm::dmat3 frame_of(std::span<const Vertex> vertices, const glm::uvec3& corners) {
  const glm::dvec3 first = vertices[corners.x].position;
  const glm::dvec3 edge = glm::dvec3(vertices[corners.y].position) - first;
  const glm::dvec3 normal = unit_or_zero(glm::cross(edge, glm::dvec3(vertices[corners.z].position) - first));
  const glm::dvec3 along = unit_or_zero(edge);
  return {along * glm::length(normal), glm::cross(normal, along), normal};
}

// Each normal turns as the triangles around it have, so that sharp edges and custom normals stay as they were made.
void turn_normals(std::span<const glm::uvec3> triangles, std::span<const Vertex> rest, std::span<Vertex> moved) {
  std::vector<glm::vec3> sums(rest.size());
  for (const glm::uvec3& corners : triangles) {
    const glm::mat3 turn(frame_of(moved, corners) * glm::transpose(frame_of(rest, corners)));
    for (int i = 0; i < 3; ++i) sums[corners[i]] += turn * rest[corners[i]].normal;
  }
  for (size_t i = 0; i < sums.size(); ++i) {
    if (sums[i] != glm::vec3(0)) moved[i].normal = unit_or_zero(sums[i]);
  }
}

}  // namespace

void refine_motion(std::span<Instance> instances) {
  std::vector<Instance*> moving;
  for (Instance& instance : instances) {
    if (!instance.motion.empty()) moving.push_back(&instance);
  }
  const auto precise = [&](size_t i) {
    return std::vector<glm::dmat4x3>(moving[i]->motion.begin(), moving[i]->motion.end());
  };
  std::vector<size_t> added(moving.size());
  for (double angle = kTurnInStep;; angle *= 2) {
    tbb::parallel_for(size_t{0}, moving.size(),
                      [&](size_t i) { added[i] = steps_to_turn(precise(i), angle) - moving[i]->motion.size(); });
    if (std::reduce(added.begin(), added.end()) <= kMostAddedSteps) break;
  }
  tbb::parallel_for(size_t{0}, moving.size(), [&](size_t i) {
    if (added[i] == 0) return;
    const std::vector<glm::dmat4x3> given = precise(i);
    std::vector<glm::mat4x3>& steps = moving[i]->motion;
    steps.resize(steps.size() + added[i]);
    for (size_t step = 0; step < steps.size(); ++step)
      steps[step] = glm::mat4x3(transform_at(given, time_of_step(step, steps.size())));
  });
}

uint32_t vertex_steps(const Mesh& mesh, std::span<const glm::mat4x3> motion) {
  return mesh.positions.empty() ? 1 : std::max({motion_of(mesh).size(), motion.size(), size_t{1}});
}

void add_motion(const Instance& instance, uint32_t steps_of_vertices, Geometry& geometry) {
  if (instance.motion.empty() && steps_of_vertices == 1) return;
  Part& part = geometry.parts.back();
  geometry.motions.resize(geometry.parts.size());
  PartMotion& motion = geometry.motions.back();
  if (steps_of_vertices > 1) {
    part.flags |= Part::kDeforms;
    motion.vertex_stride = static_cast<int32_t>(geometry.ranges.back().vertex_count);
    motion.vertex_segments = static_cast<int32_t>(steps_of_vertices - 1);
  }
  if (!instance.motion.empty()) {
    if (geometry.motion_rows.size() > INT32_MAX / 2) throw InputError("the scene's motion has too many steps");
    part.flags |= Part::kMoves;
    motion.first_rows = static_cast<int32_t>(geometry.motion_rows.size());
    motion.row_segments = static_cast<int32_t>(instance.motion.size() - 1);
    for (const glm::mat4x3& step : instance.motion)
      geometry.motion_rows.push_back({glm::row(step, 0), glm::row(step, 1), glm::row(step, 2)});
  }
  geometry.any_flags |= part.flags;
}

void fill_vertex_steps(const Mesh& mesh, const glm::mat4x3& transform, std::span<const glm::mat4x3> motion,
                       const MeshRange& range, Geometry& geometry) {
  const uint32_t steps = vertex_steps(mesh, motion);
  if (steps == 1) return;
  const std::vector<const Attribute*> offsets = motion_of(mesh);
  const std::span all = std::span(geometry.vertices).subspan(range.first_vertex, size_t{range.vertex_count} * steps);
  const std::vector<Vertex> rest(all.begin(), all.begin() + range.vertex_count);
  tbb::parallel_for(0U, steps, [&](uint32_t step) {
    const double time = time_of_step(step, steps);
    const glm::mat4x3 placing = motion.empty() ? transform : blend_steps(motion, time, std::identity());
    const float growth = std::cbrt(std::abs(glm::determinant(glm::mat3(placing))));
    const std::span moved = all.subspan(size_t{step} * rest.size(), rest.size());
    for (size_t i = 0; i < rest.size(); ++i) {
      const auto own = [&](const Attribute* attribute) { return attribute->values[i]; };
      const glm::vec4 offset = offsets.empty() ? glm::vec4(0) : blend_steps(std::span(offsets), time, own);
      moved[i] = rest[i];
      // As a difference, since a solid has been shrunk.
      moved[i].position +=
          (placing - transform) * glm::vec4(mesh.positions[i], 1) + placing * glm::vec4(glm::vec3(offset), 0);
      if (!mesh.radii.empty()) moved[i].u = std::max(mesh.radii[i] + offset.w, 0.0F) * growth;
    }
    if (!mesh.normals.empty()) turn_normals(mesh.triangles, rest, moved);
  });
}

void join_motion(const Geometry& still, const Geometry& others, Geometry& all) {
  if ((all.any_flags & Part::kBlurred) == 0) return;
  all.motions = still.motions;
  all.motions.resize(still.parts.size());
  for (const PartMotion& motion : others.motions)
    all.motions.emplace_back(motion).first_rows += static_cast<int32_t>(still.motion_rows.size());
  all.motions.resize(all.parts.size());
  all.motion_rows = still.motion_rows;
  all.motion_rows.insert(all.motion_rows.end(), others.motion_rows.begin(), others.motion_rows.end());
}

std::span<const Vertex> vertices_of_steps(const Geometry& geometry, size_t part) {
  const MeshRange& range = geometry.ranges[part];
  const size_t steps = geometry.motions.empty() ? 1 : geometry.motions[part].vertex_segments + 1;
  return std::span(geometry.vertices).subspan(range.first_vertex, range.vertex_count * steps);
}

std::vector<glm::mat4x3> transforms_of_steps(const Geometry& geometry, size_t part) {
  const auto matrix = [](const auto& rows) { return glm::transpose(glm::mat3x4(rows.row_x, rows.row_y, rows.row_z)); };
  constexpr uint32_t kFlags = Part::kMoves | Part::kInstanced;
  if ((geometry.parts[part].flags & kFlags) != kFlags) return {matrix(geometry.parts[part])};
  const PartMotion& motion = geometry.motions[part];
  std::vector<glm::mat4x3> steps(motion.row_segments + 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = matrix(geometry.motion_rows[motion.first_rows + i]);
  return steps;
}

double variance_of_motion(const Geometry& geometry, size_t part) {
  const std::span<const Vertex> vertices = vertices_of_steps(geometry, part);
  Bounds path;
  for (const glm::mat4x3& transform : transforms_of_steps(geometry, part)) {
    for (size_t first = 0; first < vertices.size(); first += geometry.ranges[part].vertex_count)
      path.include(transform * glm::vec4(vertices[first].position, 1));
  }
  return glm::dot(path.size(), path.size()) / 12;
}

}  // namespace kiln
