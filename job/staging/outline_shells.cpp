#include "job/staging/outline_shells.h"

#include <algorithm>
#include <array>

namespace kiln {
namespace {

constexpr int kProbes = 64;
// The widest gap between a shell and its model, as a share of the shell's radius.
constexpr double kMaxGap = 0.12;
// The share of a shell that must have the model just inside it.
constexpr double kMinCover = 0.6;
// Past this many tests of triangles and boxes, the remaining parts are taken as they are.
constexpr int64_t kMaxTests = 400'000'000;

struct Triangle {
  glm::dvec3 corner, first_edge, second_edge;

  Triangle(const Mesh& mesh, const glm::uvec3& corners)
      : corner(mesh.positions[corners.x]),
        first_edge(glm::dvec3(mesh.positions[corners.y]) - corner),
        second_edge(glm::dvec3(mesh.positions[corners.z]) - corner) {}

  glm::dvec3 centre() const { return corner + (first_edge + second_edge) / 3.0; }
  glm::dvec3 area_vector() const { return glm::cross(first_edge, second_edge) / 2.0; }

  // Whether the segment from `start` along `step` enters its front.
  bool is_entered_by(const glm::dvec3& start, const glm::dvec3& step) const {
    const glm::dvec3 across = glm::cross(step, second_edge);
    const double scale = glm::dot(first_edge, across);
    const glm::dvec3 offset = start - corner;
    const double u = glm::dot(offset, across);
    if (scale <= 0 || u < 0 || u > scale) return false;
    const glm::dvec3 turned = glm::cross(offset, first_edge);
    const double v = glm::dot(step, turned);
    const double t = glm::dot(second_edge, turned);
    return v >= 0 && u + v <= scale && t > 0 && t <= scale;
  }
};

// Whether its fronts face its middle, which gives it a negative volume.
bool is_inside_out(const MeshPart& part) {
  double volume = 0;
  for (const glm::uvec3& corners : part.mesh.triangles) {
    const Triangle triangle(part.mesh, corners);
    volume += glm::dot(triangle.corner - part.bounds.centre(), triangle.area_vector()) / 3;
  }
  return volume < -1e-4 * std::pow(part.bounds.radius(), 3);
}

// A short step out of a surface's front, in the world.
struct Probe {
  glm::dvec3 start, end;
};

// They are spread evenly by area.
std::vector<Probe> probes_of(const PlacedPart& placed) {
  const Mesh& mesh = placed.part->mesh;
  double total = 0;
  for (const glm::uvec3& corners : mesh.triangles) total += glm::length(Triangle(mesh, corners).area_vector());
  std::vector<Probe> probes;
  double passed = 0;
  for (const glm::uvec3& corners : mesh.triangles) {
    const Triangle triangle(mesh, corners);
    passed += glm::length(triangle.area_vector());
    while (passed > total * (std::ssize(probes) + 0.5) / kProbes) {
      const glm::dvec3 step = glm::normalize(triangle.area_vector()) * (kMaxGap * placed.part->bounds.radius());
      probes.push_back({placed.to_world(triangle.centre()), placed.to_world(triangle.centre() + step)});
    }
  }
  return probes;
}

bool enters(const Probe& probe, const glm::dmat4& to_part, const MeshPart& part, int64_t& tests) {
  const glm::dvec3 start = to_part * glm::dvec4(probe.start, 1);
  const glm::dvec3 end = to_part * glm::dvec4(probe.end, 1);
  ++tests;
  if (glm::any(glm::lessThan(glm::max(start, end), part.bounds.low)) ||
      glm::any(glm::greaterThan(glm::min(start, end), part.bounds.high))) {
    return false;
  }
  tests += std::ssize(part.mesh.triangles);
  return std::ranges::any_of(part.mesh.triangles, [&](const glm::uvec3& corners) {
    return Triangle(part.mesh, corners).is_entered_by(start, end - start);
  });
}

bool hugs_others(const PlacedPart& shell, const Snapshot& snapshot, int64_t& tests) {
  std::vector<Probe> unmet = probes_of(shell);
  for (const PlacedPart& other : snapshot.parts) {
    if (unmet.empty() || tests > kMaxTests) break;
    if (other.part == shell.part) continue;
    const glm::dmat4 to_part = glm::inverse(glm::dmat4(other.transform));
    std::erase_if(unmet, [&](const Probe& probe) { return enters(probe, to_part, *other.part, tests); });
  }
  return std::ssize(unmet) <= (1 - kMinCover) * kProbes;
}

}  // namespace

std::set<const MeshPart*> find_outline_shells(const Snapshot& snapshot, std::span<const Value> materials) {
  std::set<const MeshPart*> shells;
  std::set<const MeshPart*> seen;
  int64_t tests = 0;
  for (const PlacedPart& placed : snapshot.parts) {
    if (placed.traits != nullptr) continue;
    if (snapshot.parts.size() < 2 || tests > kMaxTests || !seen.insert(placed.source).second) continue;
    const Value& material = materials[placed.material];
    // The inner wall of a glass hugs its drink.
    const bool is_clear = material.has("transmission") && material["transmission"] != 0;
    if (material["double_sided"] != false || is_clear) continue;
    if (is_inside_out(*placed.part) && hugs_others(placed, snapshot, tests)) shells.insert(placed.source);
  }
  return shells;
}

}  // namespace kiln
